"""A user's SQL on the fields of documents, worked out once for each segment that a search meets."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus import expressions
from corpusmill.corpus.segments import Segment
from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search.settings import PRIORS
from corpusmill.search.stored_fields import StoredFields
from corpusmill.text.words import well_formed

T = TypeVar("T")

_LARGEST = 1e150
"""Sums of values up to this stay finite."""


class _Expression:
    def __init__(self, index: IndexReader, sql: str, refusal: str) -> None:
        """`refusal` is the message for any mistake, with a place for its cause and the columns."""
        self._index, self._stored, self._refusal = index, StoredFields(index), refusal
        self._sql = well_formed(sql)
        if not self._sql.strip():
            self._refuse("it is empty")
        if self._sql.strip().lower() in self._stored.columns:
            self._sql = f'"{self._sql.strip()}"'  # it may have spaces, or be a keyword
        references = self._checked(expressions.column_references, self._sql)
        self._columns = self._stored.named(name for names in references for name in names[:2])

    def _checked(self, function: Callable[..., T], sql: str, **tables: pa.Table) -> T:
        try:
            return function(sql, **tables)
        except expressions.ExpressionError as error:
            self._refuse(str(error).partition(" Candidate bindings")[0].rstrip("!"))

    def _refuse(self, cause: str) -> NoReturn:
        columns = ", ".join(self._stored.columns.values())
        raise InputError(self._refusal.format(cause=cause, columns=columns)) from None


class Where(_Expression):
    def __init__(self, index: IndexReader, sql: str) -> None:
        super().__init__(index, sql, "where: {cause}. It takes one condition on: {columns}")
        # A mistake is reported even if no document matches the query.
        self._checked(expressions.holds, self._sql, documents=self._stored.empty(self._columns))

    def holds(self, documents: Array) -> Array:
        """Tell whether the condition holds for each of some sorted documents."""
        if not len(documents):
            return np.zeros(0, bool)
        return self._index.segments.values(self._holds_in, documents)

    def _holds_in(self, segment: Segment) -> Array:
        held, rows = self._stored.of_live_rows(segment, self._columns)
        held[held] = self._checked(expressions.holds, self._sql, documents=rows)
        return held


class FieldValues(_Expression):
    """A number for each document, counted from the least one and in units of their mean."""

    def __init__(self, index: IndexReader, sql: str) -> None:
        refusal = (
            f"prior: {{cause}}. Choose from {', '.join(PRIORS)}, or a number among: {{columns}}"
        )
        super().__init__(index, sql, refusal)
        self._least, total, count = np.inf, 0.0, 0
        for _, segment in index.segments:
            values = index.cache.keep((self._values_in, segment.name), self._values_in, segment)
            values = values[~np.isnan(values)]
            self._least = min(self._least, values.min(initial=np.inf))
            total, count = total + values.sum(), count + len(values)
        if not count:
            self._refuse(f"no document has a number in {sql!r}. For a time, write epoch(date)")
        self._mean = max(total / count - self._least, 0) or 1.0

    def __call__(self, documents: Array) -> Array:
        values = self._index.segments.values(self._values_in, documents)
        return np.nan_to_num((values - self._least) / self._mean)

    def _values_in(self, segment: Segment) -> Array:
        """Return each row's number, or NaN. Text counts if it spells one, as a cell of CSV does."""
        live, rows = self._stored.of_live_rows(segment, self._columns)
        sql = f"coalesce(TRY_CAST((\n{self._sql}\n) AS DOUBLE), 'NaN')"
        values = np.full(len(live), np.nan)
        values[live] = to_numpy(self._checked(expressions.values_of, sql, documents=rows))
        return np.where(np.isfinite(values), values.clip(-_LARGEST, _LARGEST), np.nan)
