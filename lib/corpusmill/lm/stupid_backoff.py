"""Stupid backoff from the stored counts. It gives a score, not a probability."""

import logging
import math
import shlex
from collections.abc import Sequence

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.errors import InputError
from corpusmill.lm.markers import MARKERS, escaped, spell
from corpusmill.lm.settings import MAX_ORDER
from corpusmill.lm.symbols import END_ID, START_ID
from corpusmill.lm.tables import NGRAMS
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.vocabulary import Vocabulary

BACKOFF = 0.4

log = logging.getLogger("corpusmill")


class StoredCounts:
    def __init__(self, snapshot: Snapshot) -> None:
        self.tables = snapshot.tables("ngrams")
        self.vocabulary = Vocabulary.seen_by(snapshot, "ngrams")
        settings = snapshot.section("ngrams", "ngrams")
        self.order: int = settings["order"]
        self._min_count: int = settings["min_count"]

    def ngram(self, text: str, start: bool, end: bool) -> Json:
        """Return the count of the words, and the score of the last given those before it."""
        tokens, order = self.vocabulary.tokens(text), self.order
        before, after = [START_ID] if start else [], [END_ID] if end else []
        length = len(before) + len(tokens) + len(after)
        if not length:
            raise InputError(f"{text!r} holds no word")
        ids = [*before, *map(self.vocabulary.id_of, tokens[-order:]), *after]
        used, count, score = self._longest(ids[-order:])
        count = count if used == length else 0
        command = shlex.join(["corpusmill", "count", self.tables.storage.location, text])
        # That command knows no sentence markers.
        advice = "" if start or end else f" For an exact count, run: {command}"
        if length > order:
            unknown = f"the count is unknown and the score uses the last {order} words"
            log.warning("ngrams.order is %d, so %s.%s", order, unknown, advice)
        elif not count and None not in ids:
            self._explain_zero(len(tokens), advice)
        return {"words": tokens, "count": count if length <= order else None, "score": score}

    def _explain_zero(self, words: int, advice: str) -> None:
        """Known words may have no stored n-gram, and yet occur in a row."""
        if self._min_count > 1:
            log.warning(
                "ngrams.min_count is %d, so a rarer n-gram has count 0.%s", self._min_count, advice
            )
        elif words > 1 and advice:
            log.info("N-grams stop at the end of a sentence.%s", advice)

    def sentence(self, text: str) -> Json:
        """Score each word. An unknown one scores 0, and is left out of the sum."""
        tokens = self.vocabulary.tokens(text)
        ids = [START_ID, *map(self.vocabulary.id_of, tokens), END_ID] if tokens else []
        rows: list[Json] = []
        shown = [*map(escaped, tokens), MARKERS[END_ID]]
        for at, word in zip(range(1, len(ids)), shown, strict=False):
            used, _, score = self._longest(ids[max(at + 1 - self.order, 0) : at + 1])
            log10_score = math.log10(score) if score else None
            rows.append({"word": word, "log10_score": log10_score, "order": used, "oov": not used})
        total = sum(row["log10_score"] or 0.0 for row in rows) if rows else None
        oov = sum(row["oov"] for row in rows)
        return {"log10_score": total, "tokens": len(rows), "oov": oov, "words": rows}

    def top(self, order: int, k: int) -> list[Json]:
        """Return the k commonest n-grams. Ties are in byte order, after the markers."""
        if not 1 <= order <= self.order:
            raise InputError(
                f"the order must be from 1 to ngrams.order, which is {self.order} here "
                f"and at most {MAX_ORDER}"
            )
        stored = self.tables[NGRAMS[order]]
        best, done = np.empty((0, 2), np.int64), 0  # counts with their row numbers
        for rows in stored.batches(["count"]):
            counts = to_numpy(rows["count"])
            candidates = np.flatnonzero(counts > (best[-1, 0] if len(best) == k else 0))
            best = np.vstack([best, np.column_stack([counts[candidates], candidates + done])])
            best = best[np.argsort(-best[:, 0], kind="stable")[:k]]
            done += len(counts)
        places = [spell(self.vocabulary, stored.values(w, best[:, 1])) for w in stored.table.key]
        listed = zip(best[:, 0].tolist(), *places, strict=True)
        return [{"words": words, "count": count} for count, *words in listed]

    def _longest(self, ids: Sequence[int | None]) -> tuple[int, int, float]:
        """Return the order and count of the longest stored suffix of the n-gram, and the score."""
        for dropped in range(len(ids)):
            rest = ids[dropped:]
            if None not in rest and (found := self.tables[NGRAMS[len(rest)]].lookup(*rest)):
                return len(rest), found[0]["count"], BACKOFF**dropped * found[0]["score"]
        return 0, 0, 0.0
