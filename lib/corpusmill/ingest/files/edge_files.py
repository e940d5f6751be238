"""Which of the files that are given as links hold edges."""

from dataclasses import replace

from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile


def edge_files(found: list[SourceFile]) -> list[SourceFile]:
    return [replace(file, format=EDGE_FORMAT) for file in found]
