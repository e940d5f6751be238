"""Reading the lines of topics, qrels and runs, and writing a result whole or not at all."""

import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa

from corpusmill.errors import InputError
from corpusmill.sources.compression import DAMAGE
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import UNDECODED_BYTE, open_split
from corpusmill.store.locations import absolute, locate

Line = tuple[int, str]


def read_lines(location: str, what: str) -> Iterator[Line]:
    """Every line of a file, which may be compressed, with its number and without its end."""
    filesystem, path = locate(absolute(location))
    try:
        info = filesystem.get_file_info(path)
        if not info.is_file:
            problem = "no such file" if info.mtime is None else "not a plain file"
            raise InputError(f"{location}: {problem}; expected {what}")
        file = SourceFile(absolute(location), info.base_name, info.size, 0)
        with open_split(Split(file), InputSettings()) as reading:
            text = io.TextIOWrapper(reading.stream, "utf-8", "surrogateescape")
            for number, line in enumerate(text, 1):
                if "\0" in line or (not line.isascii() and UNDECODED_BYTE.search(line)):
                    raise InputError(
                        f"{location} line {number}: not UTF-8 (UTF-16, a Windows code page or "
                        f"a workbook, perhaps). Save {what} as UTF-8 text."
                    )
                yield number, line.lstrip("\ufeff").rstrip("\n")  # joined files have several marks
    except DAMAGE as error:
        raise InputError(f"{location}: cannot read {what}: {error}") from None


def refuse_existing(location: str) -> None:
    filesystem, path = locate(absolute(location))
    with suppress(OSError):  # writing reports it
        if filesystem.get_file_info(path).size:
            raise InputError(f"{location} exists. Remove it, or write elsewhere.")


def refuse_unless_run(location: str) -> None:
    """A slip in the name of the output must not cost someone their qrels or notes."""
    filesystem, path = locate(absolute(location))
    with suppress(OSError):  # writing reports it
        if filesystem.get_file_info(path).size:
            columns = next(read_lines(location, "a run to replace"), (0, ""))[1].split()
            if columns and (len(columns) != 6 or columns[1] != "Q0"):
                raise InputError(
                    f"{location} is not a run, and would be overwritten. Write elsewhere."
                )


@contextmanager
def writing(location: str) -> Iterator[pa.NativeFile]:
    """A run that is cut short would still score, so the file takes its name only when complete.

    A name that ends in .gz, .bz2 or .zst is compressed.
    """
    filesystem, path = locate(absolute(location))
    folder, name = os.path.split(path)
    draft = f"{folder}/.{uuid.uuid4().hex[:8]}.{name}"
    try:
        existing = filesystem.get_file_info(path)
        if existing.mtime is not None and not existing.is_file:
            raise InputError(f"cannot write {location}: it is a folder or a device, not a file")
        if "://" not in absolute(location):
            filesystem.create_dir(folder)
        with filesystem.open_output_stream(draft) as stream:
            yield stream
        filesystem.move(draft, path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write {location}: {cause}") from None
    finally:
        with suppress(OSError):
            filesystem.delete_file(draft)
