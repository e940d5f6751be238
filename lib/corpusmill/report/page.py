"""Putting the sections on a page."""

import posixpath
from importlib.resources import files
from pathlib import Path

import jinja2

from corpusmill.corpus.kept import record_counts
from corpusmill.io.exports import ExportFormat
from corpusmill.report.filters import filters_section
from corpusmill.report.graph import graph_section
from corpusmill.report.ingest import ingest_section
from corpusmill.report.main_text import main_text_section
from corpusmill.report.run import run_section
from corpusmill.report.words import words_section
from corpusmill.store.snapshot import Snapshot
from corpusmill.version import __version__

_MARK = b'<meta name="generator" content="corpusmill'


def report_format(snapshot: Snapshot) -> tuple[ExportFormat, list[str]]:
    """Render the page. Returns the export that writes it, and the warnings on it."""
    makers = [ingest_section, main_text_section, filters_section]
    makers += [words_section, graph_section, run_section]
    sections = [make(snapshot) for make in makers]
    warnings = [warning for section in sections for warning in section.warnings]
    stats = {name: snapshot.manifest(name).output.stats for name in snapshot.stages}
    totals = {
        "documents": record_counts(stats)["kept"],
        "tokens": stats.get("tokenize", {}).get("tokens"),
        "nodes": stats.get("graph", {}).get("nodes"),
        "edges": stats.get("graph", {}).get("edges"),
    }
    source = files(__package__).joinpath("page.html").read_text("utf-8")
    page = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    ).render(
        name=posixpath.basename(snapshot.storage.location),
        snapshot=snapshot,
        version=__version__,
        totals={what: f"{count:,}" for what, count in totals.items() if count is not None},
        warnings=warnings,
        sections=[section for section in sections if section.cards],
    )

    def write(path: Path) -> None:
        path.write_text(page, "utf-8", "replace")

    return ExportFormat("report", write, lambda file: _MARK in file.read(500)), warnings
