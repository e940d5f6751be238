"""A corpus of any size from a seed: `python -m benchmarks.generated FOLDER 2GB`.

Word frequencies follow Zipf's law, with the steeper tail of English and no last word, so the
vocabulary keeps growing. Lengths are log-normal, and in-degrees follow a power law. Words are drawn
independently, which gives more distinct n-grams and pairs than real text has.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import pyarrow as pa
import pyarrow.csv

from corpusmill.setting import size_bytes

_HEAD_WORDS, _HEAD_SHARE, _TAIL_POWER = 8000, 0.87, 1.7
_SYLLABLES = np.frombuffer(b"bacedifoguhajokilamenipoqurasotuvawexizo", np.uint8)
_SENTENCE_WORDS, _FILE_WORDS = 20, 4_000_000
_FIRST_NEW = 1 << 26
_OPENING, _BETWEEN, _CLOSING = (
    np.frombuffer(text, np.uint8) for text in (b'{"id":"', b'","text":"', b'"}\n')
)
WORD_BYTES = 5.8


@dataclass(frozen=True)
class Shape:
    documents: int
    words_each: float = 600
    links_each: float = 30
    new_share: float = 0
    """Of the tokens, those that are a word seen nowhere else."""
    hub_links: int = 0
    """So many documents also link to the first."""

    @classmethod
    def of_size(cls, text_bytes):
        return cls(round(text_bytes / WORD_BYTES / cls.words_each))


def generate(folder, shape, seed=1):
    """The folder of documents, each of which starts with the same word, and the edge file."""
    text, links = Path(folder, "text"), Path(folder, "links.tsv")
    text.mkdir(parents=True)
    step, new = max(int(_FILE_WORDS / shape.words_each), 1), _FIRST_NEW
    for first in range(0, shape.documents, step):
        random = np.random.default_rng([seed, first])
        lengths = _skewed(random, shape.words_each, min(step, shape.documents - first)).clip(1)
        ranks = _zipf(random, lengths.sum())
        fresh = np.flatnonzero(random.random(len(ranks), np.float32) < shape.new_share)
        ranks[fresh], new = new + np.arange(len(fresh)), new + len(fresh)
        ranks[np.cumsum(lengths) - lengths] = 1
        ends = random.random(len(ranks), np.float32) < 1 / _SENTENCE_WORDS
        _as_json(first, lengths, ranks, ends).tofile(text / f"{first:010}.jsonl")
    if not shape.links_each:
        return text, []
    _write_links(links, shape, np.random.default_rng(seed))
    return text, [links]


def _skewed(random, mean, count):
    return np.rint(random.lognormal(np.log(mean) - 0.5, 1, count)).astype(np.int64)


def _zipf(random, count):
    """Ranks from 1."""
    draws = random.random(count)
    ranks = np.exp(np.minimum(draws / _HEAD_SHARE, 1) * np.log(_HEAD_WORDS))
    tail = np.flatnonzero(draws >= _HEAD_SHARE)
    ranks[tail] *= ((1 - draws[tail]) / (1 - _HEAD_SHARE)) ** (1 / (1 - _TAIL_POWER))
    return np.minimum(ranks, 2.0**60).astype(np.int64)


@numba.njit
def _as_json(first, lengths, ranks, ends):
    """A word spells its rank in syllables."""
    out, at, token = np.empty(32 * len(ranks) + 40 * len(lengths), np.uint8), 0, 0
    for document in range(len(lengths)):
        number, digits = first + document, 1
        while number >= 10**digits:
            digits += 1
        out[at : at + len(_OPENING)] = _OPENING
        at += len(_OPENING) + digits
        for digit in range(digits):
            out[at - 1 - digit], number = ord("0") + number % 10, number // 10
        out[at : at + len(_BETWEEN)] = _BETWEEN
        at, capital = at + len(_BETWEEN), True
        for _ in range(lengths[document]):
            rank, start = ranks[token], at
            while rank:
                rank, syllable = divmod(rank - 1, 20)
                out[at], out[at + 1] = _SYLLABLES[2 * syllable], _SYLLABLES[2 * syllable + 1]
                at += 2
            out[start] -= 32 * capital
            capital, out[at] = ends[token], ord(".")
            at += capital
            out[at] = ord(" ")
            at, token = at + 1, token + 1
        out[at - 1 : at - 1 + len(_CLOSING)] = _CLOSING
        at += len(_CLOSING) - 1
    return out[:at]


def _write_links(path, shape, random):
    """The nth most popular page gets links in proportion to n to the power of -0.75."""
    popular = random.permutation(shape.documents)
    schema = pa.schema({"source": pa.int64(), "target": pa.int64()})
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    with pyarrow.csv.CSVWriter(path, schema, write_options=options) as writer:
        for first in range(0, shape.documents, 1 << 16):
            pages = np.arange(first, min(first + (1 << 16), shape.documents))
            sources = np.repeat(pages, _skewed(random, shape.links_each, len(pages)))
            targets = popular[(random.random(len(sources)) ** 4 * shape.documents).astype(int)]
            fans = pages[(pages > 0) & (pages <= shape.hub_links)]
            ends = [np.append(sources, fans), np.append(targets, 0 * fans)]
            writer.write_table(pa.table(ends, schema=schema))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("size", type=size_bytes, help="of the text, such as 2GB")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if Path(options.folder, "text").exists():
        parser.error(f"{options.folder} holds a corpus already")
    generate(options.folder, Shape.of_size(options.size), options.seed)
