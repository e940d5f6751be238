"""Whether a name or a record is blocked. Each process loads a list once."""

from bisect import bisect_right
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, hashes, places_in, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import CorpusmillError
from corpusmill.ingest.history.id_tags import without_tags
from corpusmill.ingest.takedown.tables import BLOCK_RULES, DERIVED_KEYS, KeyKind
from corpusmill.ingest.web.url_variants import from_host_on, hosts_in, variant_keys
from corpusmill.store.blocklist import Blocklist

NO_RULE = 0


class Blocker:
    """Matches names against the rules and derived keys of a list. A rule is given by its key."""

    def __init__(self, blocklist: Blocklist) -> None:
        try:
            rules = blocklist.tables[BLOCK_RULES].read(["sign", "key", "prefix"])
            derived = blocklist.tables[DERIVED_KEYS].read()
        except CorpusmillError as error:
            advice = blocklist.storage.how_to_mend(), blocklist.how_to_mend()
            raise CorpusmillError(str(error).replace(*advice)) from None
        rule_keys = to_numpy(rules["key"])
        keys = np.concatenate([rule_keys, to_numpy(derived["key"])])
        causes = np.concatenate([rule_keys, to_numpy(derived["rule"])])
        is_in_force = np.isin(causes, rule_keys)  # the keys of a lifted rule stay in the table
        order = np.argsort(keys, kind="stable")
        order = order[is_in_force[order]]
        self._keys, self._rules = keys[order], causes[order]
        self._kinds = {
            *pc.unique(rules["sign"]).to_pylist(),
            *pc.unique(derived["sign"]).to_pylist(),
        }
        self._prefixes = _shortest(rules["prefix"].drop_null().to_pylist())

    def rules_of_keys(self, keys: Array) -> Array:
        found, places = places_in(self._keys, keys)
        rules = np.full(keys.shape, NO_RULE)
        rules[found] = self._rules[places]
        return rules

    def has_derived(self, keys: Array, rules: Array) -> Array:
        """Whether each key is stored for that very rule, and so outlasts the lifting of others."""
        return places_in(self._pairs, keys ^ rules)[0]

    @cached_property
    def _pairs(self) -> Array:
        return np.sort(self._keys ^ self._rules)

    def rules_of(self, names: Column) -> Array:
        """A row for each way of matching, with the rule that matches each name so, or NO_RULE."""
        untagged = without_tags(names)
        compared: list[tuple[KeyKind, Column]] = []
        if KeyKind.ID in self._kinds:
            compared.append((KeyKind.ID, untagged))
        if KeyKind.ADDRESS in self._kinds:
            compared.append((KeyKind.ADDRESS, variant_keys(untagged)))
        if not untagged.equals(names):
            compared += [(KeyKind.ID, names), (KeyKind.ADDRESS, variant_keys(names))]
        if self._kinds & {KeyKind.HOST, KeyKind.DOMAIN, KeyKind.PREFIX}:
            compared += self._starts(from_host_on(untagged))
        keys = [hashes(values, kind) for kind, values in compared]
        return self.rules_of_keys(np.array([np.zeros(len(names), np.int64), *keys]))

    def _starts(self, stems: Column) -> list[tuple[KeyKind, Column]]:
        hosts = hosts_in(stems)
        starts = [(KeyKind.HOST, hosts)]
        while KeyKind.DOMAIN in self._kinds and hosts.null_count < len(hosts):
            starts.append((KeyKind.DOMAIN, hosts))
            hosts = pc.struct_field(pc.extract_regex(hosts, r"\.(?P<parent>.*)"), "parent")
        if self._prefixes:
            found = [stem and self._prefix_of(stem) for stem in stems.to_pylist()]
            starts.append((KeyKind.PREFIX, pa.array(found, pa.string())))
        return starts

    def _prefix_of(self, stem: str) -> str | None:
        prefix = self._prefixes[bisect_right(self._prefixes, stem) - 1]
        return prefix if stem.startswith(prefix) else None

    def blocks(self, names: Column) -> Array:
        return np.count_nonzero(self.rules_of(names), axis=0) > 0

    def blocks_hosts(self, hosts: Column) -> Array:
        """Whether each host is blocked, which takes a rule for the whole host."""
        stems = from_host_on(pc.binary_join_element_wise("http://", hosts, "/", ""))
        keys = [hashes(values, kind) for kind, values in self._starts(stems)]
        return np.count_nonzero(self.rules_of_keys(np.array(keys)), axis=0) > 0

    def hides(self, segment: Segment) -> Array:
        """For each row, whether its id, its address or its text is blocked."""
        ids, urls = segment[DOCUMENTS].read(["id", "url"]).columns
        has_blocked_text = self.rules_of_keys(segment.body_digests()) != NO_RULE
        return self.blocks(ids) | self.blocks(other_addresses(ids, urls)) | has_blocked_text


def other_addresses(ids: Column, urls: Column) -> Column:
    """Each URL, or null where it is the id, which is matched anyway."""
    return pc.if_else(pc.equal(ids, urls), None, urls)


def _shortest(prefixes: list[str]) -> list[str]:
    """Sort prefixes, and drop those that start with another, so that one search finds a match."""
    kept: list[str] = []
    for prefix in sorted(prefixes):
        if not kept or not prefix.startswith(kept[-1]):
            kept.append(prefix)
    return kept


@lru_cache(maxsize=2)
def blocker_of(blocklist: Blocklist) -> Blocker:
    return Blocker(blocklist)
