"""Masking e-mail and IP addresses with ones that are reserved for examples."""

import ipaddress
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusmill.arrays import contiguous
from corpusmill.corpus.fields.json_values import json_texts, json_values, parse_json
from corpusmill.corpus.fields.stored import holds_json, json_column

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
"""In those scripts, an address stands in the text without a space around it."""
_LOCAL = rf"[{_LETTER}.%+\-]"
_LABEL = rf"[{_LETTER}\-]++ \."
_IMAGE = r"(?i: png | jpe?g | gif | svg | webp ) \b"
"""As in `logo@2x.png`. None is a top-level domain."""
_EMAIL = rf"""
    (?<! {_LOCAL} | {_LETTER}' ) (?: (?! %40 {_LABEL} ) {_LOCAL} | (?<=\w) ' (?=\w) )++
    (?: @ | %40 ) (?: {_LABEL} )+ (?! {_IMAGE} ) (?= \p{{L}}{{2}} ) {_LETTER}++
"""
_IPV4 = r"(?<! \d\. ) [0-9]{1,3} (?: \. [0-9]{1,3} ){3} (?! \.\d )"
_IPV6 = r"(?i: [23f][0-9a-f]{3} (?: ::? [0-9a-f]{1,4} ){1,7} )"
"""Those in use start so, and a slice such as `1::2` does not."""
_ADDRESS = rf"""(?xV1)
    (?P<email> {_EMAIL} )
  | (?<! [{_LETTER}--_] ) (?: (?P<ipv4> {_IPV4} ) | (?P<ipv6> {_IPV6} ) (?! \d*\.\d ) )
    (?! [{_LETTER}--_] )
"""
_MAY_HAVE_ONE = r"@|%40|\d\.\d+\.\d+\.\d|[[:xdigit:]]{4}::?[[:xdigit:]]"
_EXAMPLES = {"email": "email@example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1"}
_LARGEST_OCTET = 255
_LEFT_AS_THEY_ARE = ("id", "file")


def mask_addresses(rows: pa.Table) -> pa.Table:
    """Mask the strings of every column, but for those that identify a document."""
    for at, column in enumerate(rows.schema):
        if column.name in _LEFT_AS_THEY_ARE:
            continue
        values = contiguous(rows[at])
        if _in_text(str(column.type)) != str(column.type):  # a struct has addresses for keys
            column, values = json_column(column.name), json_texts(json_values(values))
        rows = rows.set_column(at, column, _in_column(column, values))
    return rows


def _in_column(column: pa.Field, values: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type) and "string" in str(column.type):
        return pa.array(_in_value(values.to_pylist()), column.type)
    if not pa.types.is_string(column.type):
        return values
    suspect = pc.match_substring_regex(values, _MAY_HAVE_ONE).fill_null(False)
    if holds_json(column):
        masked = json_texts(_in_value(parse_json(values.filter(suspect))))
    else:
        masked = pa.array(_in_value(values.filter(suspect).to_pylist()), pa.string())
    return pc.replace_with_mask(values, suspect, masked)


def _in_value(value: Any) -> Any:
    if isinstance(value, str):
        return _in_text(value)
    if isinstance(value, dict):
        members: dict[str, Any] = {}
        for number, (name, member) in enumerate(value.items(), 1):
            key = _in_text(name)
            members[f"{key} ({number})" if key in members else key] = _in_value(member)
        return members
    if isinstance(value, list | tuple):
        return type(value)(map(_in_value, value))
    return value


def _in_text(text: str) -> str:
    return _pattern().sub(_example_for, text)


def _example_for(match: Any) -> str:
    if match.lastgroup == "ipv4" and max(map(int, match[0].split("."))) > _LARGEST_OCTET:
        return match[0]
    if match.lastgroup == "ipv6":
        try:
            ipaddress.IPv6Address(match[0])
        except ValueError:
            return match[0]
    return _EXAMPLES[match.lastgroup]


@cache
def _pattern() -> Any:
    return regex.compile(_ADDRESS)
