"""The features of a tagger: tokens as in treebanks, and the properties of their neighbours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from corpusmill.arrays import Array, offsets_of, run_starts, to_numpy
from corpusmill.classify.term_features import NamedCounts
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import take

_TOKEN = re.compile(
    r"""(https?://[^\s<>"]*[\w/] | [@\#]\w+ | (?:[^\W\d_]\.){2,} | \d+(?:[.,:]\d+)+
    | \w+(?=n['’]t\b) | n['’]t\b | (?<=\w)['’](?:s|re|ve|ll|d|m)\b
    | \w[\w\u0300-\u036f\u0900-\u0963]* | [.!?]+ | -+ | \S)""",
    re.VERBOSE | re.IGNORECASE,
)
_BEYOND = ""
"""The word before a sentence, and after it."""


@dataclass(frozen=True)
class Sentences:
    words: pa.Array
    lengths: Array
    chosen: Array | None = None
    """The places of the tokens that count, if not all do. The others still stand beside them."""

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def places(self) -> Array:
        return np.arange(len(self.words)) if self.chosen is None else self.chosen

    @cached_property
    def _sentence(self) -> Array:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def only(self, kept: Array) -> "Sentences":
        return Sentences(self.words, self.lengths, self.places[kept])

    def runs(self) -> Array:
        """The lengths of the unbroken runs of chosen tokens within sentences."""
        places = self.places
        starts = run_starts(self._sentence[places]) | run_starts(places - np.arange(len(places)))
        return np.diff(np.flatnonzero(starts), append=len(places))

    @cached_property
    def _interned(self) -> tuple[Array, list[str]]:
        distinct = Interner()
        distinct.add(pa.array([_BEYOND]))
        return distinct.add(self.words), distinct.strings().to_pylist()

    @property
    def distinct(self) -> list[str]:
        """The distinct words. Number 0 is `_BEYOND`."""
        return self._interned[1]

    def near(self, step: int) -> Array:
        """Return for each token which of the distinct words stands so many places on."""
        codes, sentence = self._interned[0], self._sentence
        places = self.places + step
        within = np.clip(places, 0, len(codes) - 1)
        in_sentence = (places == within) & (sentence[within] == sentence[self.places])
        return np.where(in_sentence, codes[within], 0)


@dataclass(frozen=True)
class TokenizedTexts:
    """Each array has a value for each token: the number of its text, and its characters there."""

    sentences: Sentences
    owners: Array
    starts: Array
    ends: Array


def tokenize_texts(texts: list[str]) -> TokenizedTexts:
    """A sentence ends after a run of full stops or the like, or at a blank line."""
    split = pa.array(map(_TOKEN.split, texts), pa.list_(pa.string()))  # gaps and tokens in turn
    spans, bounds = split.values, to_numpy(split.offsets)
    owners = np.repeat(np.arange(len(texts)), np.diff(bounds))
    places = np.flatnonzero((np.arange(len(spans)) - bounds[owners]) % 2)
    offsets = offsets_of(to_numpy(pc.utf8_length(spans)))
    words, owners = take(spans, places), owners[places]
    firsts = run_starts(owners)
    firsts |= to_numpy(pc.match_substring_regex(take(spans, places - 1), r"\n\s*\n"))
    firsts[1:] |= to_numpy(pc.match_substring_regex(words, "^[.!?。]+$"))[:-1]
    sentences = Sentences(words, np.diff(np.flatnonzero(firsts), append=len(words)))
    base = offsets[bounds[owners]]
    return TokenizedTexts(sentences, owners, offsets[places] - base, offsets[places + 1] - base)


def _features_of(word: str, is_centre: bool) -> Iterator[str]:
    lower = word.lower().replace("’", "'")
    yield f"word={lower}"
    shape = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word[:30]
    )
    yield "shape=" + re.sub(r"(.)\1+", r"\1", "".join(shape))
    yield from (f"ends{size}={lower[-size:]}" for size in ((1, 2, 3, 4) if is_centre else (2, 3)))
    if is_centre:
        yield from (f"starts{size}={lower[:size]}" for size in (1, 2, 3))


def window_features(sentences: Sentences, window: int) -> NamedCounts:
    """Features are made once for each distinct word, and gathered for its tokens."""
    of_words = {}
    for is_centre in (True, False) if window else (True,):
        distinct = Interner()
        listed = [name for word in sentences.distinct for name in _features_of(word, is_centre)]
        codes = distinct.add(pa.array(listed, pa.string())).reshape(len(sentences.distinct), -1)
        of_words[is_centre] = codes, distinct.strings()
    parts, names = [], []
    for step in range(-window, window + 1):
        codes, own = of_words[step == 0]
        columns = codes[sentences.near(step)].ravel()
        offsets = np.arange(len(sentences) + 1) * codes.shape[1]
        shape = len(sentences), len(own)
        parts.append(csr_array((np.ones(len(columns)), columns, offsets), shape))
        names.append(pc.binary_join_element_wise(f"{step:+d}", own, " "))
    return NamedCounts(hstack(parts, "csr"), pa.concat_arrays(names))
