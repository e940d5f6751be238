"""What filters see of one segment: its fields, and its measures as the settings read them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, to_numpy
from corpusmill.corpus.fields.catalog import Field, view_columns
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import MASKED_LINES
from corpusmill.curation.condition import Condition
from corpusmill.curation.line_rules import c4_lines, fineweb_signals, left_by_c4
from corpusmill.curation.lines import Columns
from corpusmill.curation.rules import Rule, Scopes
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import (
    LANGUAGE_COLUMNS,
    LINE_COUNTS,
    LINES,
    OPTIONAL_SIGNALS,
    SIGNALS,
)
from corpusmill.kernels.strings import take

_SHARED = {"id", *LANGUAGE_COLUMNS}


class Evidence:
    """C4's signals are those of the lines that it leaves, and so are FineWeb's after it."""

    def __init__(self, segment: Segment, settings: FilterSettings, fields: Sequence[Field]) -> None:
        self._segment, self._settings, self._fields = segment, settings, fields
        self._stored = segment[SIGNALS].read()
        self.scopes = Scopes(self._stored["language"])
        self._c4_masks, self._of_lines = Columns(), Columns()
        if "c4" in settings.rule_sets:
            self._c4_masks, self._of_lines = c4_lines(self.lines, self.scopes, settings)
        if "fineweb" in settings.rule_sets:
            after_c4 = "c4" in settings.rule_sets
            lines = left_by_c4(self.lines, self._c4_masks) if after_c4 else self.lines
            self._of_lines |= fineweb_signals(lines, len(self._stored), settings.fineweb_short_line)

    @cached_property
    def lines(self) -> Columns:
        names = [name for name in LINES.schema.names if not name.startswith("digest")]
        stored = self._segment[LINES].read(names)
        return {name: to_numpy(stored[name]) for name in names}

    def values(self, rule: Rule) -> Array:
        """The value that the rule sees in each row."""
        if rule.signal in self._of_lines:
            return self._of_lines[rule.signal]
        return to_numpy(self._stored[rule.signal])

    def masked_lines(self, wanted: Array) -> pa.Table:
        """The rows of `masked_lines` for the documents that are wanted."""
        masks = self._masks()
        if not masks:
            return MASKED_LINES.schema.empty_table()
        rows, tokens = self.lines["row"], self.lines["tokens"]
        places, rules = np.nonzero(np.column_stack(list(masks.values())) & wanted[rows, None])
        first_lines, token_offsets = rows.searchsorted(rows[places]), offsets_of(tokens)
        columns = {
            "row": rows[places],
            "line": places - first_lines + 1,
            "rule": take(pa.array(list(masks)), rules),
            "first_token": token_offsets[places] - token_offsets[first_lines],
            "tokens": tokens[places],
        }
        return pa.table(columns, MASKED_LINES.schema)

    def _masks(self) -> Columns:
        """For each rule, the lines that it masks and no earlier rule does."""
        if not self._settings.repeated_lines:
            return self._c4_masks
        places, documents = map(to_numpy, self._segment[LINE_COUNTS].read().columns)
        repeated = np.zeros(self._segment[LINES].rows, bool)
        repeated[places[documents >= self._settings.repeated_lines]] = True
        later = {rule: masked & ~repeated for rule, masked in self._c4_masks.items()}
        return {"repeated_lines": repeated, **later}

    def documents(self, columns: list[str]) -> pa.Table:
        """Read columns of `documents`. The language is from `signals`, as format 1 may lack it."""
        rows = documents_in(self._segment.tables, self._fields).read(columns)
        for name in set(LANGUAGE_COLUMNS) & set(columns):
            rows = rows.set_column(columns.index(name), name, self._stored[name])
        return rows

    @cached_property
    def signals(self) -> pa.Table:
        """The stored and the optional signals, without the columns that `documents` has."""
        signals = self._stored.drop_columns(["row", *LANGUAGE_COLUMNS])
        for table in OPTIONAL_SIGNALS:
            if self._segment[table].rows:
                more = self._segment[table].read().drop_columns("row")
                for column, values in zip(more.schema, more.columns, strict=True):
                    signals = signals.append_column(column, values)
        return signals

    def named_in(self, condition: Condition) -> tuple[pa.Table, pa.Table]:
        """The columns of documents and of signals that it names. No other field is read."""
        columns = [c for c in view_columns(self._fields) if c.lower() in condition.field_names]
        signals = self.signals
        # Both views have these. A bare name must find just one of the two.
        for name in sorted(_SHARED & condition.signal_names - condition.field_names):
            signals = signals.append_column(name, self.documents([name])[name])
        named = [name for name in signals.column_names if name in condition.signal_names]
        return self.documents(columns or ["id"]).select(columns), signals.select(named)
