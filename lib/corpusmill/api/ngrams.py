"""The n-gram counts of a root. For language models, see `lm`."""

from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import positive
from corpusmill.api.root import OpenRoot, Queries

if TYPE_CHECKING:
    from corpusmill.lm.stupid_backoff import StoredCounts


class NgramQueries(Queries):
    def ngram(self, words: str, *, start: bool = False, end: bool = False) -> dict[str, Any]:
        """The count of the words, and the stupid-backoff score of the last.

        `start` and `end` put the sentence markers before and after them.
        """
        return stored_counts(self._root).ngram(words, start, end)

    def stupid_backoff(self, sentence: str) -> dict[str, Any]:
        """The stupid-backoff score of a sentence, word by word. It is no probability."""
        return stored_counts(self._root).sentence(sentence)

    def top_ngrams(self, order: int, k: int = 10) -> list[dict[str, Any]]:
        """Words and count of the k commonest n-grams of an order."""
        return stored_counts(self._root).top(order, positive(k))


def stored_counts(root: OpenRoot) -> "StoredCounts":
    from corpusmill.lm.stupid_backoff import StoredCounts  # a search starts faster without it

    return StoredCounts(root.snapshot("ngrams"))
