"""What came in."""

import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS, DUPLICATES, REJECTS
from corpusmill.graph.host_names import reverse, reversed_hosts
from corpusmill.report import charts
from corpusmill.report.sections import Card, Section
from corpusmill.store.reader import Tables
from corpusmill.store.snapshot import Snapshot

SHOWN = 10
_SAMPLED_SEGMENTS, _SAMPLED_REJECTS = 32, 100_000
_COPIES = {
    "id": "an older record of the same id",
    "retired": "gone or moved since",
    "canonical": "the same canonical address",
    "variant": "another spelling of the address",
    "text": "the same text",
    "near": "nearly the same text",
}


def intake(snapshot: Snapshot) -> Section:
    section, tables = Section("What came in"), snapshot.tables("ingest")
    stats = snapshot.manifest("ingest").output.stats
    records = stats["records"]
    outcomes = [(name, n) for name, n in records.items() if name != "read" and records["read"]]
    section.rank("Records", ("Outcome", "Records"), outcomes)
    reasons = Counter({f"Skipped: {reason}": count for reason, count in stats["skipped"].items()})
    for rows in tables[DUPLICATES].batches(["reason"]):
        reasons.update({f"Duplicate: {_COPIES[k]}": n for k, n in _counts(rows[0]).items()})
    every = (text for rows in tables[REJECTS].batches(["reason"]) for text in rows[0].to_pylist())
    rejects = list(islice(every, _SAMPLED_REJECTS))
    reasons.update(
        "Rejected: " + re.sub(r"(?<![-\w])\d[\d,]*", "N", text[:100]) for text in rejects
    )
    note = f"Of the rejects, the first {len(rejects):,}." * (len(rejects) == _SAMPLED_REJECTS)
    section.rank(
        "Why records were left out", ("Reason", "Records"), reasons.most_common(SHOWN), note
    )
    # Ingest's own count of empty records includes those deleted or replaced since.
    empty, seen = _documents(section, tables) if records["kept"] else (0, 0)

    for what, count, whole, share, advice in (
        (
            "records were rejected",
            records["rejected"],
            records["read"],
            0.005,
            "`corpusmill rejects` lists them.",
        ),
        (
            "records are duplicates",
            records["duplicate"],
            records["read"],
            0.5,
            "Are the ids what you meant?",
        ),
        ("documents have no text", empty, seen, 0.2, "Check input.text_field."),
        (
            "links were rejected",
            stats["links"]["rejected"],
            sum(stats["links"].values()),
            0.005,
            "",
        ),
    ):
        if count > share * whole:
            section.warnings.append(f"{count:,} of {whole:,} {what}. {advice}".strip())
    if not records["kept"] and not stats["links"]["kept"]:
        section.warnings.append("The corpus is empty: it has no documents and no links.")
    return section


def _counts(values: Column) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(values).to_pylist()}


def _documents(section: Section, tables: Tables) -> tuple[int, int]:
    """Returns the documents without text, and all that were looked at."""
    every = segments_with(tables, DOCUMENTS)
    sampled = every[:: -(-len(every) // _SAMPLED_SEGMENTS)]
    languages, hosts, lengths = Counter[str](), Counter[str](), Counter[int]()
    seen = 0
    for segment in sampled:
        rows = pa.concat_tables(segment.live_documents(["id", "url", "language", "text"]))
        languages.update(_counts(rows["language"].fill_null("not told")))
        named = pc.coalesce(reversed_hosts(rows["id"]), reversed_hosts(rows["url"]))
        hosts.update(_counts(named.drop_null()))
        hosts = Counter(dict(hosts.most_common(100_000)))
        characters = to_numpy(pc.utf8_length(pc.utf8_trim_whitespace(rows["text"])))
        lengths.update(np.log2(characters[characters > 0]).astype(int).tolist())
        seen += len(rows)
    note = f"In a sample of {seen:,} documents." * (len(sampled) < len(every))
    if set(languages) - {"not told"}:
        section.rank("Languages", ("Language", "Documents"), languages.most_common(SHOWN), note)
    named_hosts = [(reverse(host), count) for host, count in hosts.most_common(SHOWN)]
    section.rank("Hosts", ("Host", "Documents"), named_hosts, note)
    if lengths:
        powers = np.arange(max(min(lengths) - 2, 0), max(lengths) + 4)
        counts: Array = np.array([lengths[power] for power in powers[:-1]])
        usual = 2 ** int(powers[counts.argmax()])
        text = f"The commonest length is from {usual:,} to {2 * usual - 1:,} characters."
        picture = charts.histogram(
            2.0**powers,
            counts,
            "Characters",
            "Documents",
            f"A histogram of document lengths. {text}",
            True,
        )
        section.cards.append(Card("Document lengths", f"{text} {note}", picture))
    return seen - lengths.total(), seen
