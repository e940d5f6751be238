"""Masking e-mail and IP addresses with ones that are reserved for examples."""

import ipaddress
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusmill.arrays import contiguous
from corpusmill.corpus.fields.json_values import json_texts, parse_json
from corpusmill.corpus.fields.stored import holds_json

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
"""In those scripts, an address stands in the text without a space around it."""
_LOCAL = rf"[{_LETTER}.%+\-]"
_EMAIL = rf"""
    (?<! {_LOCAL} | {_LETTER}' ) (?: {_LOCAL} | (?<=\w) ' (?=\w) )++
    @ (?: [{_LETTER}\-]++ \. )+ (?= \p{{L}}{{2}} ) {_LETTER}++
"""
_IPV4 = r"(?<! \d\. ) [0-9]{1,3} (?: \. [0-9]{1,3} ){3} (?! \.\d )"
_IPV6 = r"(?i: [23f][0-9a-f]{3} (?: ::? [0-9a-f]{1,4} ){1,7} )"
"""Those in use start so, and a slice such as `1::2` does not."""
_ADDRESS = rf"""(?xV1)
    (?P<email> {_EMAIL} )
  | (?<! {_LETTER} ) (?: (?P<ipv4> {_IPV4} ) | (?P<ipv6> {_IPV6} ) ) (?! {_LETTER} )
"""
_MAY_HAVE_ONE = r"@|\d\.\d+\.\d+\.\d|[[:xdigit:]]{4}::?[[:xdigit:]]"
_EXAMPLES = {"email": "email@example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1"}
_LEFT_AS_THEY_ARE = ("id", "file")


def mask_addresses(rows: pa.Table) -> pa.Table:
    """In every string of every column, but for those that identify a document."""
    columns = [
        values if column.name in _LEFT_AS_THEY_ARE else _in_column(column, contiguous(values))
        for column, values in zip(rows.schema, rows.columns, strict=True)
    ]
    return pa.table(columns, rows.schema)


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
        return _pattern().sub(_example_for, value)
    if isinstance(value, dict):
        return {name: _in_value(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_in_value, value))
    return value


def _example_for(match: Any) -> str:
    if match.lastgroup != "email":
        try:
            ipaddress.ip_address(match[0])
        except ValueError:
            return match[0]
    return _EXAMPLES[match.lastgroup]


@cache
def _pattern() -> Any:
    return regex.compile(_ADDRESS)
