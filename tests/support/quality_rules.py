"""datatrove's quality filters as the reference, with spaCy's words or with ours."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import regex
from datatrove.data import Document
from datatrove.pipeline import filters
from datatrove.utils.text import split_into_words

from corpusmill.text.scripts import dictionary_segments, split_at_runs

_CLITIC = r"(?: n['’]t | ['’] (?: s | ll | re | ve | m | d ) )"
_LETTER = r"[\p{L}\p{M}\p{N}\p{Cf}]"
_INSIDE = r"(?! … | \.\. | [-–—/:,<>=] \p{L} | (?<=\d) - \d ) \S"
_RUN = rf"""(?x)
    (?P<address> (?= https?:// | www\. ) \S* (?: {_LETTER} | / ) )
  | (?P<word> {_LETTER} (?: (?: {_INSIDE} )* {_LETTER} )? ) (?P<stop> \.+ )?
  | \.+ | -+ | =+ | /+ | \S
"""
_ABBREVIATION = r"\p{Lu}|Mrs?|Ms|Dr|Prof|St|Jr|Inc|Ltd|vs|\p{L}(\.\p{L})+"


def plain_words(text, language=None):
    words, parts = [], split_at_runs(text)
    parts[1::2] = [" ".join(dictionary_segments(run)) for run in parts[1::2]]
    for found in (m for chunk in " ".join(parts).split() for m in regex.finditer(_RUN, chunk)):
        word, stop = found["word"], found["stop"] or ""
        if not word:
            words.append(found[0])
        elif stop and regex.fullmatch(_ABBREVIATION, word):
            words += [word + ".", stop[1:]]
        else:
            words += [*regex.split(rf"(?x) ({_CLITIC}) $", word), stop]
    return list(filter(None, words))


def plain_sentences(text, language=None):
    sentences, has_ended = [], True
    for word in plain_words(text):
        if not sentences or (has_ended and not regex.fullmatch(r"\p{P}+", word)):
            sentences.append([])
            has_ended = False
        sentences[-1].append(word)
        has_ended |= bool(regex.fullmatch(r"\p{Sentence_Terminal}", word))
    return sentences


def chain_of(rules):
    """Together, they are FineWeb's recipe."""
    sets = {
        "gopher": [filters.GopherRepetitionFilter(), filters.GopherQualityFilter()],
        "c4": [filters.C4QualityFilter(filter_no_terminal_punct="fineweb" not in rules)],
        "fineweb": [filters.FineWebQualityFilter()],
    }
    return [each for name in rules.split(",") for each in sets[name]]


def datatrove_verdict(chain, text):
    """Its reason to drop the text, or None; and the text that it hands on."""
    document = Document(text, "id")
    for each in chain:
        if (verdict := each.filter(document)) is not True:
            return verdict[1], None
    return None, document.text


@contextmanager
def datatrove_with_our_words():
    """Which of them are marks is a part of that."""

    class NoLetterOrDigit:
        def __contains__(self, character):
            return not character.isalnum()

    replaced = {
        "gopher_repetition_filter.split_into_words": plain_words,
        "gopher_quality_filter.split_into_words": plain_words,
        "gopher_quality_filter.PUNCTUATION_SET": NoLetterOrDigit(),
        "fineweb_quality_filter.split_into_words": plain_words,
        "c4_filters.split_into_sentences": plain_sentences,
    }
    with ExitStack() as stack:
        for name, ours in replaced.items():
            stack.enter_context(patch(f"datatrove.pipeline.filters.{name}", ours))
        yield


def ours_with_spacy_words():
    """For a build in this process."""

    def words_of_chunks(chunks):
        lists = pa.array(map(split_into_words, chunks.to_pylist()), pa.list_(pa.string()))
        coded = lists.flatten().dictionary_encode()
        return coded.dictionary, coded.indices.to_numpy(), np.diff(lists.offsets)

    return patch("corpusmill.curation.words.words_of_chunks", words_of_chunks)
