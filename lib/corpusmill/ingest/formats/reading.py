"""What the reader of a format is given."""

import io
import posixpath
from dataclasses import dataclass
from typing import Any

from corpusmill.ingest.files.compression import Expansion
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.settings import InputSettings


@dataclass(frozen=True)
class Reading:
    stream: "io.BufferedReader[Any]"
    """Decompressed, and at the start of the split."""
    split: Split
    settings: InputSettings
    expansion: Expansion
    archive_depth: int = 0

    @property
    def file_id(self) -> str:
        file = self.split.file
        return (
            posixpath.splitext(file.plain_name)[0] if self.settings.strip_extension else file.name
        )
