"""The tables of a root's block list. Names and texts are compared by hashes of 64 bits."""

from enum import IntEnum

import pyarrow as pa

from corpusmill.store.table import Table, column


class KeyKind(IntEnum):
    """What a key is the hash of. It is also the seed, so that no two kinds share a key."""

    ID = 1
    ADDRESS = 2
    """All variants of it."""
    HOST = 3
    DOMAIN = 4
    """A host and all below it."""
    PREFIX = 5
    PLACE = 6
    """A position in an input file, as long as the file is unchanged."""
    TEXT = 7
    PLACE_OF_COPY = 8
    """That of a record which is blocked only for its text."""


_KIND = column("sign", pa.int8(), "What the key is the hash of.")
_KEY = column("key", pa.int64(), "The hash.")

BLOCK_RULES = Table(
    "block_rules",
    "The lines of the block lists. One that can be read in two ways has a row for each.",
    (
        column("line", pa.string(), "As it was given."),
        _KIND,
        _KEY,
        column("prefix", pa.string(), "For a prefix, from its host on.", nullable=True),
    ),
)
DERIVED_KEYS = Table(
    "block_marks",
    "How else the blocked records are known, so that they stay blocked under another name.",
    (_KIND, _KEY, column("rule", pa.int64(), "The key of the rule. It is void without that.")),
)
