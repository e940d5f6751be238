"""Between the words that a user types and the ids of one snapshot."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.settings import TextSettings
from corpusmill.text.tables import VOCABULARY
from corpusmill.text.words import words


@dataclass(frozen=True)
class Vocabulary:
    stored: StoredTable
    text: TextSettings

    @classmethod
    def seen_by(cls, snapshot: Snapshot, stage: str) -> "Vocabulary":
        stored = snapshot.tables(stage, "vocabulary")[VOCABULARY]
        return cls(stored, TextSettings(**snapshot.section("text", "tokenize", stage)))

    def tokens(self, text: str) -> list[str]:
        return words(text, self.text)

    def id_of(self, word: str) -> int | None:
        return next((row["id"] for row in self.stored.lookup(word, columns=["id"])), None)

    def words_of(self, ids: Any) -> list[str]:
        return self.stored.values("word", np.asarray(ids))


def places_among(listed: Array, ids: Array, missing: int) -> Array:
    """The place of each id among sorted ones."""
    places = np.searchsorted(listed, ids)
    return np.where(np.append(listed, -2)[places] == ids, places, missing).astype(np.int32)


def near_spellings(word: str, known: Iterable[str]) -> str:
    near = get_close_matches(word.lower()[:100], known, 5, 0.7)
    return f"Near spellings: {', '.join(near)}" if near else "No word is spelt like it."


def one_word(text: str, found: list[str]) -> str:
    """The only token that a user's argument gave."""
    if len(found) != 1:
        raise InputError(f"expected one word, but {text!r} has {len(found)}: {found[:5]}")
    return found[0]
