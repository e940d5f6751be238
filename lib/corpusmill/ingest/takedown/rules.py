"""Reading the lines of block lists into rules, and adding them to a root or lifting them."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, contiguous, hashes, to_arrow, to_numpy
from corpusmill.errors import InputError
from corpusmill.ingest.files.id_lists import read_ids
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.takedown.tables import BLOCK_RULES, DERIVED_KEYS, KeyKind
from corpusmill.ingest.web.url_variants import from_host_on, hosts_in, variant_keys
from corpusmill.ingest.web.urls import WEB_ADDRESS
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

_HOST, _PREFIX = r"^(?i:host)\s*:\s*", r"^(?i:prefix)\s*:\s*"
_SUBDOMAINS = r"^\*?\."
_HOST_ALONE = r"^[^/?*]+/$"
_WITHOUT_SCHEME = r"^(([\pL\d-]+\.)+\pL[\pL\d-]+|(\d+\.){3}\d+|localhost)(:\d+)?/"

log = logging.getLogger("corpusmill")


def read_rules(file: SourceFile | None) -> pa.Table:
    rules = [BLOCK_RULES.schema.empty_table()]
    if file is None:
        return rules[0]
    for lines in read_ids(file):
        is_host, is_prefix = _matches(lines, _HOST), _matches(lines, _PREFIX)
        rules += _of_hosts(file, lines.filter(is_host))
        rules += _of_prefixes(file, lines.filter(is_prefix))
        rules += _of_names(lines.filter(pc.invert(pc.or_(is_host, is_prefix))))
    return pa.concat_tables(rules)


def _matches(lines: Column, pattern: str) -> Column:
    return pc.match_substring_regex(lines, pattern)


def _without(lines: Column, pattern: str) -> Column:
    return pc.replace_substring_regex(lines, pattern, "", max_replacements=1)


def _as_urls(addresses: Column) -> Column:
    completed = pc.binary_join_element_wise("http://", addresses, "")
    return pc.if_else(_matches(addresses, WEB_ADDRESS), addresses, completed)


def _rules(lines: Column, kind: KeyKind, values: Column) -> pa.Table:
    """Make a rule of each value that is not null."""
    prefixes = values if kind == KeyKind.PREFIX else pa.nulls(len(values), pa.string())
    columns = [lines, np.full(len(lines), kind, np.int8), hashes(values, kind), prefixes]
    return pa.table(columns, schema=BLOCK_RULES.schema).filter(values.is_valid())


def _of_names(lines: Column) -> list[pa.Table]:
    """A line such as `example.org/page` may be an id or an address, and counts as both."""
    may_be_address = pc.or_(_matches(lines, WEB_ADDRESS), _matches(lines, _WITHOUT_SCHEME))
    addresses = variant_keys(pc.if_else(may_be_address, _as_urls(lines), None))
    is_address = pc.and_(_matches(lines, WEB_ADDRESS), addresses.is_valid())
    ids = pc.if_else(is_address, None, lines)
    return [_rules(lines, KeyKind.ID, ids), _rules(lines, KeyKind.ADDRESS, addresses)]


def _of_hosts(file: SourceFile, lines: Column) -> list[pa.Table]:
    names = _without(lines, _HOST)
    stems = from_host_on(_as_urls(_without(names, _SUBDOMAINS)))
    _require(file, lines, _matches(stems, _HOST_ALONE), "host:example.org or host:*.example.org")
    hosts, is_domain = hosts_in(stems), _matches(names, _SUBDOMAINS)
    return [
        _rules(lines, KeyKind.HOST, pc.if_else(is_domain, None, hosts)),
        _rules(lines, KeyKind.DOMAIN, pc.if_else(is_domain, hosts, None)),
    ]


def _of_prefixes(file: SourceFile, lines: Column) -> list[pa.Table]:
    """A folder's own page is also found without the slash at its end."""
    urls = _as_urls(_without(_without(lines, _PREFIX), r"\*$"))
    stems = from_host_on(urls)
    is_url = pc.and_(stems.is_valid(), pc.invert(_matches(urls, r"^http:///|\*")))
    _require(file, lines, is_url, "prefix:https://example.org/folder/")
    folders = variant_keys(pc.if_else(pc.ends_with(stems, "/"), urls, None))
    return [_rules(lines, KeyKind.PREFIX, stems), _rules(lines, KeyKind.ADDRESS, folders)]


def _require(file: SourceFile, lines: Column, is_right: Column, example: str) -> None:
    wrong = lines.filter(pc.invert(is_right.fill_null(False)))
    if len(wrong):
        raise InputError(f"{file.location}: {wrong[0].as_py()[:100]!r} is not like {example}")


def lines_of(blocklist: Blocklist) -> list[str]:
    return pc.unique(blocklist.tables[BLOCK_RULES].read(["line"])["line"]).to_pylist()


def amended(rules: pa.Table, added: pa.Table, lifted: pa.Table) -> pa.Table:
    """Add and lift rules. Each is known by its key, so any spelling lifts it, or adds nothing."""
    if both := _lines_among(added, lifted).to_pylist():
        raise InputError(f"{both[0][:100]!r} is both to be blocked and to be unblocked")
    unknown = pc.unique(_other_lines(lifted, _lines_among(lifted, rules))["line"])
    if len(unknown):
        log.warning(
            "lines to unblock that are no block of this root: %s, such as %s",
            f"{len(unknown):,}",
            unknown[:3].to_pylist(),
        )
    kept = _other_lines(rules, _lines_among(rules, lifted))
    return pa.concat_tables([kept, _other_lines(added, _lines_among(added, kept))])


def _identities(rules: pa.Table) -> pa.Table:
    """Drop the extra row of each prefix, which is not the rule of a line with that address."""
    is_extra = pc.and_(_matches(rules["line"], _PREFIX), rules["prefix"].is_null())
    return rules.filter(pc.invert(is_extra))


def _lines_among(rules: pa.Table, others: pa.Table) -> pa.Array:
    rules = _identities(rules)
    is_shared = np.isin(to_numpy(rules["key"]), to_numpy(_identities(others)["key"]))
    return contiguous(rules["line"].filter(to_arrow(is_shared)))


def _other_lines(rules: pa.Table, lines: pa.Array) -> pa.Table:
    return rules.filter(pc.invert(pc.is_in(rules["line"], lines)))


def with_rules(added: pa.Table, lifted: pa.Table, blocklist: Blocklist) -> list[DataFile]:
    """The files of the list after the change."""
    before = blocklist.tables[BLOCK_RULES].read()
    rules = amended(before, added, lifted)
    if rules["key"].equals(before["key"]):
        return list(blocklist.files)
    if not len(rules):
        return []
    with TableWriter(blocklist.storage, BLOCK_RULES) as writer:
        writer.append_table(rules)
    return [*writer.files, *blocklist.tables[DERIVED_KEYS].files]
