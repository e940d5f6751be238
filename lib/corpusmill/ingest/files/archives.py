"""The files within tar and zip archives, one after another, never unpacked to disk."""

import posixpath
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import IO, Any, Self

from corpusmill.ingest.files.streams import CHUNK_BYTES, seekable
from corpusmill.ingest.formats.detection import wacz_metadata
from corpusmill.ingest.formats.reading import Reading

Member = tuple[str, Iterator[bytes]]
"""A file's path in the archive, and its bytes."""

_ZIP_UTF8_FLAG = 1 << 11
_ZIP_ENTRY = b"PK\x01\x02"


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def _relative(name: str) -> str:
    """Drop the `./`, `../` or `/` that says where the archive was made."""
    return posixpath.normpath("/" + name.lstrip("/"))[1:]


def _zip_name(member: zipfile.ZipInfo) -> str:
    """The zip of macOS and Linux writes UTF-8 without saying so."""
    name = member.filename
    if not member.flag_bits & _ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _relative(name.replace("\\", "/"))


class _StrictHeader(tarfile.TarInfo):
    """Only a block of zeros ends an archive. tarfile takes any unreadable header for its end.

    Every Python release reads headers through `fromtarfile`, whereas only some call `frombuf`.
    """

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise OSError(f"a tar header is missing or broken: {error}") from None


def tar_members(reading: Reading) -> Iterator[Member]:
    # `read1` reads no further ahead than it must, so that damage spoils no file before it.
    source: Any = SimpleNamespace(read=reading.stream.read1)
    with tarfile.open(
        fileobj=source,
        mode="r|",
        tarinfo=_StrictHeader,
        encoding="utf-8",
        errors="backslashreplace",
    ) as archive:
        while (member := archive.next()) is not None:
            archive.members.clear()  # type: ignore[attr-defined]  # or it grows with the archive
            if member.isfile() and (file := archive.extractfile(member)):
                yield _relative(member.name), _chunks(file)
        _require_only_padding(archive.fileobj)


def _require_only_padding(rest: Any) -> None:
    """Read to the very end, where a compressor's checksum is.

    A header after the end marker is not followed, since zeros that have wiped out whole members
    look just like the seam of two archives.
    """
    while chunk := rest.read(CHUNK_BYTES):
        if chunk.count(0) < len(chunk):
            raise OSError(
                "data follows the tar's end marker, so a part is zeroed or archives were joined. "
                "Give joined archives one by one, or unpack them with `tar --ignore-zeros`."
            )


def zip_members(reading: Reading) -> Iterator[Member]:
    try:
        with zipfile.ZipFile(seekable(reading)) as archive:
            metadata = wacz_metadata(archive.namelist())
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if _ZIP_ENTRY in member.comment:  # a wrong length has swallowed later entries
                    raise OSError("the zip directory is broken")
                if not member.is_dir() and member.filename not in metadata:
                    with archive.open(member) as file:
                        yield _zip_name(member), _chunks(file)
    except (RuntimeError, ValueError) as error:  # such as that it needs a password
        raise OSError(str(error)) from None
