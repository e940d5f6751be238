"""What ingest does in the scratch root of a preview: the whole change, or a sample of the files."""

import random
from dataclasses import replace

from corpusmill.ingest.change import Change
from corpusmill.ingest.files.source_file import EDGE_FORMAT
from corpusmill.ingest.files.splits import work_bytes
from corpusmill.store.blocklist import change_blocklist
from corpusmill.store.checksums import copy_file
from corpusmill.store.storage import Storage

_SAMPLE_BYTES, _LEAST_HEAD_BYTES = 32 << 20, 1 << 20
_MOST_FILES = 2_000


def change_in(scratch: Storage, root: Storage, change: Change, most_bytes: int) -> Change:
    """The change, with what it builds on copied to `scratch`; or a sample, if that is too much."""
    stored = change.base.output.files if change.base else []
    size_bytes = sum(file.plain_bytes for file in stored)
    size_bytes += sum(work_bytes(file, file.size_bytes) for file in change.to_open)
    if size_bytes > most_bytes or change.has_new_blocks:
        return _sample_of(change)
    blocks = list(change.blocklist.files) if change.blocklist else []
    for file in stored + blocks:
        copy_file(root, scratch, file)
    blocklist = change_blocklist(scratch, lambda _: blocks)
    return replace(change, blocklist=replace(blocklist, version=change.blocks))


def _sample_of(change: Change) -> Change:
    """A first build of the first records of some files."""
    files = [file for file in change.to_sample if file.format != EDGE_FORMAT]
    head_bytes = max(_SAMPLE_BYTES // max(len(files), 1), _LEAST_HEAD_BYTES)
    chosen, size_bytes = [], 0
    for file in random.Random(1).sample(files, min(len(files), _MOST_FILES)):
        if size_bytes < _SAMPLE_BYTES:
            chosen.append(file)
            size_bytes += min(work_bytes(file, file.size_bytes), head_bytes)
    return Change(sorted(chosen, key=lambda file: file.location), head_bytes=head_bytes)
