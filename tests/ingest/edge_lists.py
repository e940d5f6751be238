"""The links of an edge file, and the edges of a root, as plain tuples."""

import corpusmill
from corpusmill.corpus.document import Rejected
from corpusmill.ingest.files.lines import count_lines
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.splits import needs_line_count, numbered, split_file
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.formats.edges import edge_layout, edges_in
from corpusmill.ingest.settings import InputSettings, LinkSettings


def splits_of(path, segment_bytes, settings):
    (file,) = list_sources([], [str(path)], None).files
    splits = split_file(file, segment_bytes, settings)
    counts = {split: count_lines(settings, split) for split in filter(needs_line_count, splits)}
    return list(numbered(splits, counts))


def _edges(split, layout, settings):
    with open_split(split, settings) as reading:
        yield from edges_in(reading, layout)


def links_in(path, segment_bytes=1 << 30, encoding="utf-8", **links):
    """Each link as source, target and perhaps weight, then each reject as `LINE: REASON`."""
    settings, found, rejects = InputSettings(encoding=encoding), [], []
    for split in splits_of(path, segment_bytes, settings):
        layout = edge_layout(split.file, settings, LinkSettings(**links))
        for item in _edges(split, layout, settings):
            if isinstance(item, Rejected):
                rejects.append(f"{item.position}: {item.reason}")
                continue
            spans = zip(item.starts, item.ends, strict=True)
            ids = [bytes(item.data[start:end]).decode() for start, end in spans]
            weights = [] if item.weights is None else [item.weights.tolist()]
            found += zip(ids[::2], ids[1::2], *weights, strict=True)
    return found + rejects


def edges_of(root):
    return sorted(tuple(row.values()) for row in corpusmill.open(root).view("edges").to_pylist())
