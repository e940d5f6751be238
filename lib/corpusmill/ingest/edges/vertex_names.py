"""Replacing the vertex ids in new segments with the names that vertices files give them.

Only the distinct ids of each segment go through the shuffle. Its links stay where they are.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LINK_NAMES, LINK_WEIGHTS, LINKS
from corpusmill.engine.dense_ids import NO_CODE
from corpusmill.engine.relation import Source, for_segment, group, keyed, to_segments
from corpusmill.errors import InputError
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.edge_segments import EdgeSegments
from corpusmill.ingest.edges.layout import TextLayout
from corpusmill.ingest.edges.vertices import read_vertices, vertices_layout
from corpusmill.ingest.files.edge_files import vertices_of
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.splits import work_bytes
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.urls import NO_PAGE
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.table_set import Tables

log = logging.getLogger("corpusmill")

_VERTEX_BYTES = 16
_NO_NAMES = (
    "%s is left out, since its lines are not a number and a name, without a header. "
    "Nodes keep the ids that the edges give them."
)

Cut = Callable[[list[SourceFile]], list[Split]]


def with_vertex_names(
    context: IngestContext, settings: InputSettings, cut: Cut, parts: list[Output]
) -> list[Output]:
    """The parts, with other segments for the edge files that have vertices files."""
    graphs: dict[tuple[SourceFile, ...], set[str]] = defaultdict(set)
    for file in context.change.to_read:
        earlier = context.change.source_manifest.get(file.location)
        if vertices := vertices_of(file):
            graphs[vertices].add(file.location)
        elif earlier and (gone := vertices_of(earlier.file)):
            raise InputError(
                f"{gone[0].location} is gone, which names the nodes of {file.location}. Restore "
                "it, or start over with `build --replace` to have numbers for names."
            )
    for vertices, locations in graphs.items():
        layout = vertices_layout(max(vertices, key=lambda file: file.size_bytes), settings)
        if layout is None:
            log.warning(_NO_NAMES, vertices[0].location)
            continue
        origins = {
            segment: location
            for part in parts
            for segment, location in part.stats["edge_files"].items()
            if location in locations
        }
        files = tuple(file for file in files_of(parts) if file.part in origins)
        segments = segments_with(Tables(context.storage, files), LINKS)
        if not segments:
            continue
        sources = [
            Source(partial(_vertex_rows, split, layout, settings), _rows_in(split))
            for split in cut(list(vertices))
        ]
        sources += [
            Source(partial(_id_rows, number, segment), segment[LINK_NAMES].rows)
            for number, segment in enumerate(segments)
        ]
        where = vertices[0].location + (" and its other parts" if vertices[1:] else "")
        answers = keyed(group(context, sources, partial(_answer, where)), for_segment)
        rewrite = partial(_rewrite, where, context.segment_bytes)
        located = [(segment, origins[segment.name]) for segment in segments]
        renamed = to_segments(context, answers, located, rewrite)
        parts = [_without(part, origins) for part in parts] + renamed
    return parts


def _rows_in(split: Split) -> int:
    return work_bytes(split.file, split.size_bytes) // _VERTEX_BYTES


def _vertex_rows(split: Split, layout: TextLayout, settings: InputSettings) -> Iterator[Rows]:
    for pairs in read_vertices(split, layout, settings):
        ids = pairs.sources()
        nowhere = np.full(len(ids), NO_CODE, np.int32)
        yield Rows.of(ids, segment=nowhere, code=nowhere, name=pairs.targets())


def _id_rows(number: int, segment: Segment) -> Iterator[Rows]:
    ids = segment[LINK_NAMES].read(["name"])["name"]
    places, codes = np.full(len(ids), number, np.int32), np.arange(len(ids), dtype=np.int32)
    yield Rows.presorted(ids, segment=places, code=codes, name=pa.repeat("", len(ids)))


def _answer(where: str, rows: Rows) -> pa.Table:
    """Give each id of a segment its name. One that has no vertex gets an empty name."""
    is_known = rows["code"] == NO_CODE
    best = rows.best(is_known)
    names = take(rows.table["name"], np.where(best >= 0, best, np.arange(len(rows))))
    conflicts = np.flatnonzero(is_known & to_numpy(pc.not_equal(names, rows.table["name"])))
    if len(conflicts):
        at = int(conflicts[0])
        raise InputError(
            f"{where}: the id {rows.key(at)} is both {names[at]} and {rows.table['name'][at]}. "
            "If these are several graphs, put each in a folder of its own."
        )
    answers = rows.table.select(["segment", "code"]).append_column("name", names)
    return answers.filter(to_arrow(~is_known))


def _rewrite(
    where: str, limit_bytes: int, located: tuple[Segment, str], answers: pa.Table | None
) -> Output:
    """Write a segment again with names. The statistics correct what `read_sources` counted."""
    assert answers is not None
    segment, location = located
    names = answers.sort_by("code")["name"]
    if (code := pc.index(names, "").as_py()) >= 0:
        missing = segment[LINK_NAMES].read(["name"])["name"][code]
        raise InputError(
            f"{location} has a link with the id {missing}, which is not in {where}. Give all "
            "parts of the vertices, from the same release as the edges."
        )
    ends = np.column_stack([segment[LINKS].array(side) for side in ("source", "target")])
    weights = segment[LINK_WEIGHTS].array("weight") if segment[LINK_WEIGHTS].rows else None
    writer = EdgeSegments(segment.tables.storage, f"{segment.name} named", limit_bytes)
    writer.add_coded(names, ends, weights)
    writer.flush()
    counts = {
        "rows/edges": -writer.counts["dropped"],
        "rows/link_fallbacks": writer.counts["link_fallbacks"],
        f"remarks/{NO_PAGE}": writer.counts["dropped"],
    }
    stats = {
        "files": {location: {name: count for name, count in counts.items() if count}},
        "edge_files": {file.part: location for file in writer.files},
    }
    return Output(writer.files, stats)


def _without(part: Output, segments: dict[str, str]) -> Output:
    kept = {name: file for name, file in part.stats["edge_files"].items() if name not in segments}
    files = [file for file in part.files if file.part not in segments]
    return replace(part, files=files, stats=part.stats | {"edge_files": kept})
