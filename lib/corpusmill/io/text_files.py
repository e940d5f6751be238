"""Small text files that people type or save: settings and word lists."""

from corpusmill.errors import InputError
from corpusmill.io.locations import absolute, locate, unreadable

_LIMIT_BYTES = 64 << 20


def read_text_file(location: str, what: str, endpoint: str | None) -> str:
    filesystem, path = locate(absolute(location), endpoint)
    try:
        with filesystem.open_input_stream(path, compression=None) as stream:
            content = stream.read(_LIMIT_BYTES + 1)
        if len(content) > _LIMIT_BYTES:
            raise InputError(f"{location}: {what} may have at most {_LIMIT_BYTES >> 20} MB")
        if b"\0" in content[:8]:  # such UTF-16 as is all ASCII would decode without an error
            raise InputError(f"{location}: not UTF-8 but UTF-16, perhaps. Save the file as UTF-8.")
        return content.decode("utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"{location}: no such file; expected {what}") from None
    except OSError as error:
        raise unreadable(location, error) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{location} line {line}: not UTF-8 (UTF-16 or a Windows code page, perhaps). "
            "Save the file as UTF-8."
        ) from None
