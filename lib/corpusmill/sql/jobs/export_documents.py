"""The job that writes documents with all their fields, a shard for each segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import to_arrow
from corpusmill.corpus.expressions import cause_of
from corpusmill.corpus.fields.catalog import Field, as_written, fields_of
from corpusmill.corpus.fields.reader import documents_in, live_documents
from corpusmill.corpus.fields.stored import free_name
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.output import with_columns, write_documents
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import (
    BLANK_BITS,
    BLANKS,
    DOCUMENTS,
    DROPPED,
    INTERNAL_COLUMNS,
    MASKED_LINES,
    OTHER_FIELDS,
)
from corpusmill.errors import InputError
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.pipeline.job_output import deliver_shards
from corpusmill.sql.addresses import mask_addresses
from corpusmill.sql.exemplars import covering, find_exemplars
from corpusmill.sql.query import connect
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output, total_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

_PARTS = ("id", "title", "text", "url")
"""Where a record has a string under one of these names, our column is all that holds it."""
_START_BYTES = 1 << 20
_NUMBER = "$row"
"""No column of a view has a dollar in its name."""


@dataclass(frozen=True)
class ExportOptions:
    format: str = "parquet"
    where: str | None = None
    dropped: bool = False
    mask_addresses: bool = False


@dataclass(frozen=True, kw_only=True)
class _Export(ExportOptions):
    fields: list[Field]
    text_field: str | None
    """The setting. If another field is called `text`, the text has this name again."""


def export_job(
    snapshot: Snapshot, blocks: str, folder: Storage, options: ExportOptions
) -> Job[Json]:
    tables, format = kept_tables(snapshot), options.format
    text_field = snapshot.section("input", "ingest")["text_field"]
    export = _Export(**vars(options), fields=fields_of(snapshot), text_field=text_field)
    no_rows = documents_in(tables, export.fields).stored_schema().empty_table()
    if options.dropped:
        no_rows = _with_reasons(no_rows, DROPPED.schema.empty_table())
    if options.where:
        _matching(no_rows, options.where)  # a slip is refused before Spark starts

    def run(context: StageContext) -> Json:
        segments = segments_with(tables, DOCUMENTS)
        outputs = context.map_segments(partial(_write, context.storage, export), segments)
        documents = total_of(outputs, "documents")
        if not documents:
            rows = _as_exported(no_rows, export)
            outputs = [Output([write_documents(context.storage, format, rows)])]
        elif format == "jsonl":
            outputs = _with_exemplars_first(context, export, segments, outputs)
        deliver_shards(context, folder, outputs, format)
        return {"documents": documents, "files": sum(len(output.files) for output in outputs)}

    config = {"export": repr(export), "blocks": blocks}
    work = folder.within(WORK_FOLDER)
    return Job(name="export", work=work, config=config, run=run, reads=[snapshot.storage])


def _write(work: Storage, export: _Export, segment: Segment) -> Output:
    rows, typed = _chosen(export, segment)
    files = [write_documents(work, export.format, rows)] if len(rows) else []
    exemplars = find_exemplars(typed) if export.format == "jsonl" else {}
    return Output(files, {"documents": len(rows), "exemplars": exemplars})


def _chosen(export: _Export, segment: Segment) -> tuple[pa.Table, pa.Table]:
    """The rows of a segment as they are to be written, and the same with their types."""
    read = _dropped_documents if export.dropped else live_documents
    typed = read(segment, export.fields)
    numbers = None
    if export.where:
        has_gaps = segment[MASKED_LINES].rows and not export.dropped
        numbers = _matching(_with_whole_text(typed, segment) if has_gaps else typed, export.where)

    def exported(rows: pa.Table) -> pa.Table:
        rows = rows if numbers is None else rows.take(numbers)
        return _as_exported(mask_addresses(rows) if export.mask_addresses else rows, export)

    typed = exported(typed)
    if export.format == "parquet" or as_written(export.fields) == export.fields:
        return typed, typed
    return exported(read(segment, as_written(export.fields))), typed


def _with_whole_text(kept: pa.Table, segment: Segment) -> pa.Table:
    """As the view `documents` has it."""
    texts = segment[DOCUMENTS].read(["text"])["text"].filter(to_arrow(segment.live()))
    return kept.set_column(kept.column_names.index("text"), "text", texts)


def _dropped_documents(segment: Segment, fields: Sequence[Field]) -> pa.Table:
    dropped = segment.dropped_rows()
    return _with_reasons(documents_in(segment.tables, fields).read().take(dropped["row"]), dropped)


def _with_reasons(documents: pa.Table, dropped: pa.Table) -> pa.Table:
    taken = {name.lower() for name in documents.column_names}
    for name in DROPPED.schema.names[1:]:
        documents = documents.append_column(free_name(f"dropped_{name}", taken), dropped[name])
    return documents


def _with_exemplars_first(
    context: StageContext, export: _Export, segments: list[Segment], outputs: list[Output]
) -> list[Output]:
    """Unless the first shard starts with them, they move into one of their own before it."""
    chosen = covering([output.stats["exemplars"] for output in outputs])
    (first, rows), *others = chosen.items()
    (file,) = outputs[first].files
    if not others and file.size_bytes * rows[-1] // file.rows < _START_BYTES:
        return outputs
    split = partial(_without_exemplars, context.storage, export)
    results = context.executor.map(split, [(segments[n], rows) for n, rows in chosen.items()])
    rewritten = {number: output for number, (output, _) in zip(chosen, results, strict=True)}
    exemplars = pa.concat_tables(some for _, some in results)
    leading = Output([write_documents(context.storage, export.format, exemplars)])
    return [leading, *(rewritten.get(number, output) for number, output in enumerate(outputs))]


def _without_exemplars(
    work: Storage, export: _Export, chosen: tuple[Segment, list[int]]
) -> tuple[Output, pa.Table]:
    segment, numbers = chosen
    rows, _ = _chosen(export, segment)
    rest = rows.take(to_arrow(np.delete(np.arange(len(rows)), numbers)))
    files = [write_documents(work, export.format, rest)] if len(rest) else []
    return Output(files), rows.take(numbers)


def _matching(documents: pa.Table, where: str) -> pa.ChunkedArray:
    """The numbers of the rows for which the condition holds, given the columns of the view."""
    numbered = with_columns(documents, {_NUMBER: to_arrow(np.arange(len(documents)))})
    with connect() as connection:
        connection.execute("SET python_enable_replacements = false")
        try:
            chosen = connection.from_arrow(numbered).filter(duckdb.SQLExpression(where))
            return chosen.select(f'"{_NUMBER}"').order("1").to_arrow_table()[0]
        except duckdb.Error as error:
            cause = cause_of(error)
            raise InputError(
                f"where: {cause}. It takes one condition on the columns of the view `documents`."
            ) from None


def _as_exported(rows: pa.Table, export: _Export) -> pa.Table:
    """Each field has its own name again, and a column of ours with that name gives way."""
    names = {field.column: _exported_name(field) for field in export.fields}
    taken = {name.lower() for name in names.values()}
    columns, arrays = [], []
    for column, values in zip(rows.schema, rows.columns, strict=True):
        if column.name in INTERNAL_COLUMNS:
            continue
        if column.name in BLANKS:
            is_blank = pc.bit_wise_and(rows["blank_parts"].fill_null(0), BLANK_BITS[column.name])
            blank = pa.scalar(BLANKS[column.name], pa.string())
            values = pc.if_else(is_blank.cast(pa.bool_()), blank, values)
        if column.name in names:
            columns.append(column.with_name(names[column.name]))
        else:
            name = column.name
            if name == "text" and name in taken and export.text_field:
                name = export.text_field
            while name.lower() in taken:
                name = f"corpusmill_{name}"
            columns.append(pa.field(name, column.type))
        arrays.append(values)
    return pa.table(arrays, pa.schema(columns))


def _exported_name(field: Field) -> str:
    if field.name is None or field.name == OTHER_FIELDS:
        return field.column
    if field.name.lower() in _PARTS and not field.is_in_every_document:
        return field.column
    return field.name
