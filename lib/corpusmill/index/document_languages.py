"""The language of each document as a number, by which postings are narrowed."""

from functools import lru_cache

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.text.languages import UNKNOWN

LANGUAGE_NUMBERS = 36**3


def language_number(language: str) -> int:
    """Read a code of two or three letters as a number in base 36."""
    return 0 if language == UNKNOWN else int(language, 36)


def language_name(number: int) -> str:
    return np.base_repr(number, 36).lower() if number else UNKNOWN


def numbers_from_documents(segment: Segment) -> Array:
    stored = segment[DOCUMENTS].read(["language"])[0].combine_chunks().dictionary_encode()
    numbers = [language_number(language) for language in stored.dictionary.to_pylist()]
    return np.array([*numbers, 0], np.int32)[to_numpy(stored.indices.fill_null(-1))]


@lru_cache(maxsize=256)
def is_among(languages: tuple[str, ...]) -> Array:
    """Tell for each number whether it is that of one of these languages."""
    wanted = np.zeros(LANGUAGE_NUMBERS, bool)
    wanted[list(map(language_number, languages))] = True
    return wanted
