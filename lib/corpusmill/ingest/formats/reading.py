"""What the reader of a format is given."""

import posixpath
from dataclasses import dataclass

from corpusmill.ingest.files.compression import Expansion
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.encoding import Stream


@dataclass(frozen=True)
class Reading:
    stream: Stream
    """Decompressed, and at the start of the split."""
    split: Split
    settings: InputSettings
    expansion: Expansion
    archive_depth: int = 0

    @property
    def file_id(self) -> str:
        """The file's path below its input, from which to make ids."""
        if self.settings.strip_extension:
            return posixpath.splitext(self.split.file.plain_name)[0]
        return self.split.file.name
