"""The blocks of a run. They are committed before it starts, so they hold even if it fails."""

from dataclasses import replace
from functools import partial

from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.takedown.rules import amended, read_rules, with_rules
from corpusmill.ingest.takedown.tables import BLOCK_RULES
from corpusmill.pipeline.options import BuildOptions
from corpusmill.store.blocklist import Blocklist, change_blocklist, load_blocklist
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.records import create_record
from corpusmill.store.storage import Storage


def blocks_for(options: BuildOptions, storage: Storage) -> Blocklist:
    blocklist = load_blocklist(storage)
    if not options.block and not options.unblock:
        return blocklist
    added, lifted = (
        read_rules(one_file(location, storage.endpoint) if location else None)
        for location in (options.block, options.unblock)
    )
    if options.dry_run:
        before = blocklist.tables[BLOCK_RULES].read()
        is_unchanged = amended(before, added, lifted)["key"].equals(before["key"])
        return blocklist if is_unchanged else replace(blocklist, version="after a dry run")
    create_record(storage, MARKER, {})
    with writing(storage):
        return change_blocklist(storage, partial(with_rules, added, lifted))
