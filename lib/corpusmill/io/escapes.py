r"""Writing characters that a format cannot hold as `\uXXXX`, so that ids stay distinct."""

import re

_LOOKS_ESCAPED = r"\\(?=u[0-9a-f]{4})"
NOT_IN_A_LINE = re.compile(rf"[\x00-\x1f\x85\u2028\u2029]|{_LOOKS_ESCAPED}")
NOT_IN_XML = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|{_LOOKS_ESCAPED}")


def escaped(text: str, unfit: re.Pattern[str]) -> str:
    return unfit.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
