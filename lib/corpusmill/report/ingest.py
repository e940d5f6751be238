"""The section on what came in: records, rejects, languages, hosts and lengths."""

import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_numpy, value_counts
from corpusmill.corpus.kept import counts_of, kept_tables
from corpusmill.corpus.tables import DOCUMENTS, DUPLICATES, REJECTS
from corpusmill.graph.host_names import document_hosts
from corpusmill.io.read_ahead import read_ahead, threads_for
from corpusmill.report import charts
from corpusmill.report.samples import sample_segments
from corpusmill.report.sections import TOP_ROWS, Card, Section, number
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables
from corpusmill.text.languages import UNKNOWN

_SAMPLED_SEGMENTS, _MAX_REJECTS = 32, 100_000
_DUPLICATE_REASONS = {
    "id": "an older record of the same id",
    "retired": "gone or moved since",
    "canonical": "the same canonical address",
    "variant": "another spelling of the address",
    "text": "the same text",
    "near": "nearly the same text",
}


def ingest_section(snapshot: Snapshot) -> Section:
    section = Section("What came in")
    tables = kept_tables(snapshot)
    stats = snapshot.manifest("ingest").output.stats
    records = counts_of(snapshot)["records"]
    if records["read"]:
        outcomes = [(name, count) for name, count in records.items() if name != "read"]
        section.add_ranking("Records", ("Outcome", "Records"), outcomes)
    _add_reasons(section, tables, stats["skipped"])
    # Ingest's own count of empty records includes those deleted or replaced since.
    empty, seen = _add_documents(section, tables) if records["kept"] else (0, 0)

    def warn_above(fraction: float, count: int, total: int, problem: str) -> None:
        if count > fraction * total:
            section.warnings.append(f"{count:,} of {total:,} {problem}")

    read, rejected, duplicates = records["read"], records["rejected"], records["duplicate"]
    links = stats["links"]
    warn_above(0.005, rejected, read, "records were rejected. `corpusmill rejects` lists them.")
    warn_above(0.5, duplicates, read, "records are duplicates. Are the ids what you meant?")
    warn_above(0.2, empty, seen, "documents have no text. Check input.text_field.")
    warn_above(0.005, links["rejected"], sum(links.values()), "links were rejected.")
    if not records["kept"] and not links["kept"]:
        section.warnings.append("The corpus is empty: it has no documents and no links.")
    return section


def _add_reasons(section: Section, tables: Tables, skipped: dict[str, int]) -> None:
    """Add the card on why records were left out. Rejects that differ in numbers count as one."""
    reasons = Counter({f"Skipped: {reason}": count for reason, count in skipped.items()})
    files = tables[DUPLICATES].each_file()
    for counts in read_ahead(_count_reasons, files, threads_for(tables.storage.location)):
        for reason, count in counts.items():
            reasons[f"Duplicate: {_DUPLICATE_REASONS[reason]}"] += count
    every = (text for rows in tables[REJECTS].batches(["reason"]) for text in rows[0].to_pylist())
    rejects = list(islice(every, _MAX_REJECTS))
    for text in rejects:
        reasons["Rejected: " + re.sub(r"(?<![-\w])\d[\d,]*", "N", text[:100])] += 1
    note = f"Of the rejects, the first {len(rejects):,}." if len(rejects) == _MAX_REJECTS else ""
    commonest = reasons.most_common(TOP_ROWS)
    section.add_ranking("Why records were left out", ("Reason", "Records"), commonest, note)


def _count_reasons(duplicates: StoredTable) -> Counter[str]:
    counts = (Counter(value_counts(rows[0])) for rows in duplicates.batches(["reason"]))
    return sum(counts, Counter())


def _add_documents(section: Section, tables: Tables) -> tuple[int, int]:
    """Add cards on a sample of documents. Returns how many have no text, and the sample size."""
    sampled, is_sample = sample_segments(tables, DOCUMENTS, _SAMPLED_SEGMENTS)
    languages, hosts, lengths = Counter[str](), Counter[str](), Counter[int]()
    seen = 0
    for segment in sampled:
        rows = pa.concat_tables(segment.live_documents(["id", "url", "language", "text"]))
        languages.update(value_counts(rows["language"].fill_null(UNKNOWN)))
        hosts.update(value_counts(document_hosts(rows["id"], rows["url"]).drop_null()))
        hosts = Counter(dict(hosts.most_common(100_000)))
        characters = to_numpy(pc.utf8_length(pc.utf8_trim_whitespace(rows["text"])))
        lengths.update(np.log2(characters[characters > 0]).astype(int).tolist())
        seen += len(rows)
    note = f"In a sample of {seen:,} documents." if is_sample else ""
    section.cards.append(_languages_card(languages, note))
    section.add_ranking("Hosts", ("Host", "Documents"), hosts.most_common(TOP_ROWS), note)
    if lengths:
        powers = np.arange(max(min(lengths) - 2, 0), max(lengths) + 4)
        counts: Array = np.array([lengths[power] for power in powers[:-1]])
        usual = 2 ** int(powers[counts.argmax()])
        text = f"The commonest length is from {usual:,} to {2 * usual - 1:,} characters."
        alt_text = f"A histogram of document lengths. {text}"
        picture = charts.histogram(
            2.0**powers, counts, "Characters", "Documents", alt_text, log_x=True
        )
        section.cards.append(Card("Document lengths", f"{text} {note}", picture))
    return seen - lengths.total(), seen


def _languages_card(languages: Counter[str], note: str) -> Card:
    """The commonest languages, then the rest in one row, then `unknown`. They add up to all."""
    known = [(code, count) for code, count in languages.most_common() if code != UNKNOWN]
    rows, rest = known[:TOP_ROWS], known[TOP_ROWS:]
    if rest:
        rows.append((f"{len(rest)} more", sum(count for _, count in rest)))
    rows.append((UNKNOWN, languages[UNKNOWN]))
    total = languages.total() or 1
    cells = [(label, number(count), f"{count / total:.1%}") for label, count in rows]
    bars = [count / total for _, count in rows]
    return Card(
        "Languages", note, columns=("Language", "Documents", "Share"), rows=cells, bars=bars
    )
