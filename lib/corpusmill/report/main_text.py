"""The section on web pages from which little text was taken."""

import heapq
from typing import NamedTuple

import pyarrow.compute as pc

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.report.samples import sample_segments
from corpusmill.report.sections import TOP_ROWS, Card, Section, shortened
from corpusmill.store.snapshot import Snapshot

_MOST_SEGMENTS = 32
_FEW_CHARACTERS, _SMALL_SHARE = 100, 0.1
_WARNING_SHARE, _WARNING_PAGES = 0.2, 10


class _Page(NamedTuple):
    id: str
    kept_characters: int
    all_characters: int


def main_text_section(snapshot: Snapshot) -> Section:
    """Empty unless there are pages whose whole length was stored when they were read."""
    section = Section("Text of web pages")
    sampled, is_sample = sample_segments(snapshot.tables("ingest"), DOCUMENTS, _MOST_SEGMENTS)
    pages, count, examples = 0, 0, list[_Page]()
    for segment in sampled:
        own_pages, found = _pages_with_little_text(segment)
        pages, count = pages + own_pages, count + len(found)
        examples = heapq.nsmallest(TOP_ROWS, examples + found, key=_most_lost_first)
    if not pages:
        return section

    of_pages = f"{count:,} of {pages:,} {'sampled ' if is_sample else ''}pages"
    note = (
        f"{of_pages} gave fewer than {_FEW_CHARACTERS} characters, "
        f"or less than {_SMALL_SHARE:.0%} of their text."
    )
    columns = ("Page", "Characters kept", "Characters in all") if examples else ()
    rows = [(shortened(name), f"{kept:,}", f"{whole:,}") for name, kept, whole in examples]
    section.cards.append(Card("Pages with little text", note, columns=columns, rows=rows))
    if count >= _WARNING_PAGES and count > _WARNING_SHARE * pages:
        section.warnings.append(
            f"{of_pages} gave little text. They may need JavaScript, or input.html_text=all."
        )
    return section


def _most_lost_first(page: _Page) -> tuple[int, str]:
    return page.kept_characters - page.all_characters, page.id


def _pages_with_little_text(segment: Segment) -> tuple[int, list[_Page]]:
    """Return the number of live pages, and those with little text."""
    stored = segment[DOCUMENTS]
    if stored.read(["page_characters"])[0].null_count == stored.rows:
        return 0, []
    pages, found = 0, list[_Page]()
    for rows in segment.live_documents(["id", "text", "page_characters"]):
        rows = rows.filter(rows["page_characters"].is_valid())
        kept, whole = to_numpy(pc.utf8_length(rows["text"])), to_numpy(rows["page_characters"])
        is_little = (kept < _FEW_CHARACTERS) | (kept < _SMALL_SHARE * whole)
        ids = rows["id"].filter(to_arrow(is_little)).to_pylist()
        found += map(_Page, ids, kept[is_little].tolist(), whole[is_little].tolist())
        pages += len(rows)
    return pages, found
