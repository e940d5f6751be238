"""`filters.where`: a SQL condition on one document's fields and signals."""

from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.errors import InputError

_NEEDS_MODEL = {
    "perplexity": "filters.language_model",
    "oov_rate": "filters.language_model",
    "scores": "filters.classifier",
}
_LONGEST_DETAIL = 200


@dataclass(frozen=True)
class Condition:
    sql: str
    field_names: frozenset[str]
    signal_names: frozenset[str]
    """Names in lower case. One that is not qualified by its view is in both sets."""

    @staticmethod
    @cache
    def parse(text: str) -> "Condition":
        from corpusmill.corpus import expressions  # a build without DuckDB starts faster

        try:
            references = expressions.column_references(text)
        except expressions.ExpressionError as error:
            raise _refusal(str(error)) from None
        fields = (name for names in references if names[0] != "signals" for name in names[:2])
        signals = (name for names in references if names[0] != "documents" for name in names[:2])
        return Condition(text, frozenset(fields), frozenset(signals))

    def holds(self, documents: pa.Table, signals: pa.Table) -> Array:
        """Whether it is true of each row of the two tables, side by side. Null is not true."""
        from corpusmill.corpus import expressions

        try:
            return expressions.holds(self.sql, documents=documents, signals=signals)
        except expressions.ExpressionError as error:
            for signal in self.signal_names & _NEEDS_MODEL.keys() - {*signals.column_names}:
                if f'"{signal}"' in str(error).lower():
                    raise _refusal(f"{signal} needs {_NEEDS_MODEL[signal]}") from None
            raise _refusal(str(error)) from None


def describe_values(rows: pa.Table) -> list[str]:
    """What the condition saw in each row, as in `stars=0, language=de`."""
    described = (
        ", ".join(f"{name}={'NULL' if value is None else value}" for name, value in row.items())
        for row in rows.to_pylist()
    )
    return list(map(_shortened, described))


def _shortened(text: str) -> str:
    """Cut between words, since half an e-mail address could not be masked in an export."""
    if len(text) <= _LONGEST_DETAIL:
        return text
    return text[:_LONGEST_DETAIL].rpartition(" ")[0] + " …"


def _refusal(cause: str) -> InputError:
    return InputError(
        f"filters.where: {cause}. It takes one condition on the columns of the views "
        "`documents` and `signals`."
    )
