"""Judging one segment: which documents are dropped, each by its first rule, and lines masked."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, columns_of, to_arrow, to_numpy, value_counts
from corpusmill.corpus.fields.catalog import Field, view_columns
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DROPPED, MASKED_LINES
from corpusmill.curation.condition import Condition, describe_values
from corpusmill.curation.document_filter import kept_by
from corpusmill.curation.evidence import Evidence
from corpusmill.curation.rules import rules_of
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import OVERLAPS
from corpusmill.kernels.strings import take
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.writer import write_table

_PLUGIN_BATCH_ROWS = 512


class _RowStatus:
    """The rows that are still kept, and why each other live one is not."""

    def __init__(self, live: Array) -> None:
        self.kept = live.copy()
        self._dropped = [DROPPED.schema.empty_table()]

    def drop(self, rule: str, rows: Array, value: object = None, detail: object = None) -> None:
        """Drop these rows by this rule, unless an earlier rule has."""
        value = pa.nulls(len(rows)) if value is None else value
        detail = pa.nulls(len(rows)) if detail is None else detail
        columns = [rows, pa.repeat(rule, len(rows)), value, detail]
        dropped = pa.table(columns, DROPPED.schema.names).filter(to_arrow(self.kept[rows]))
        self._dropped.append(dropped.cast(DROPPED.schema))
        self.kept[rows] = False

    def table(self) -> pa.Table:
        return pa.concat_tables(self._dropped).sort_by("row").combine_chunks()


@dataclass(frozen=True)
class Judge:
    settings: FilterSettings
    condition: Condition | None
    fields: list[Field]

    def __call__(self, segment: Segment) -> Output:
        evidence = Evidence(segment, self.settings, self.fields)
        status = _RowStatus(segment.live())
        for rule in rules_of(self.settings):
            values = evidence.values(rule)
            rows = np.flatnonzero(rule.fails(values) & evidence.scopes.of(rule.name))
            status.drop(rule.name, rows, values[rows])
        if self.condition:
            _apply_condition(self.condition, evidence, status)
        if self.settings.exclude_overlap:
            found = segment[OVERLAPS].read()
            status.drop("exclude_overlap", to_numpy(found["row"]), found["runs"], found["item"])
        for name in self.settings.plugins:
            _apply_plugin(name, evidence.documents(view_columns(self.fields)), status)

        storage, files = segment.tables.storage, []
        stats: Json = {"kept": int(status.kept.sum())}
        hidden = (DROPPED, status.table()), (MASKED_LINES, evidence.masked_lines(status.kept))
        for table, hidden_rows in hidden:
            files += write_table(storage, table, segment.name, **columns_of(hidden_rows))
            stats[table.name] = value_counts(hidden_rows["rule"])
        return Output(files, stats)


def _apply_condition(condition: Condition, evidence: Evidence, status: _RowStatus) -> None:
    kept, named = np.flatnonzero(status.kept), evidence.named_in(condition)
    documents = pa.table(columns_of(evidence.documents(["id"]), named[0]))
    signals = pa.table(columns_of(evidence.signals, named[1]))
    failing = kept[~condition.holds(take(documents, kept), take(signals, kept))]
    seen = pa.table(columns_of(*named))
    details = describe_values(take(seen, failing)) if seen.num_columns else None
    status.drop("where", failing, detail=details)


def _apply_plugin(name: str, documents: pa.Table, status: _RowStatus) -> None:
    kept = np.flatnonzero(status.kept)
    batches = np.split(kept, range(_PLUGIN_BATCH_ROWS, len(kept), _PLUGIN_BATCH_ROWS))
    failing = [rows[~kept_by(name, take(documents, rows))] for rows in batches if len(rows)]
    status.drop(name, np.concatenate([kept[:0], *failing]))
