"""What qrels and runs have in common: each row names a topic and a document, and has a value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Names, Places
from corpusmill.evaluation.ids import unescape
from corpusmill.io.delimited import filled

TOPIC_NAMES = ("queryid", "qid", "topicid", "topic", "query", "questionid")
DOCUMENT_NAMES = ("corpusid", "docno", "docid", "documentid", "pid", "passageid", "document", "doc")
"""PyTerrier has the id in `docno`, and beside it a `docid` that is the index's own number."""
_ID_ROLES = ("topic", "document", "iteration")
"""One form of qrels has its documents where TREC's has the iteration."""


@dataclass(frozen=True)
class FileKind:
    """A kind of file in which every row names a topic and a document."""

    what: str
    """What messages call such a file."""
    expected: str
    """What messages say that its rows look like."""
    names: Names
    places: Callable[[Sequence[str]], Places | None]
    """The roles of a row's cells where there is no header; None if it is no such row."""
    needs_one_of: tuple[str, ...]
    """Roles of which one must be named, unless nothing but the two ids is."""


def record(where: str, cells: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Pair a row with its place, and undo the escapes in its ids."""
    return where, cells | {role: unescape(cells[role]) for role in _ID_ROLES if role in cells}


def require_value(where: str, kind: FileKind, header: Sequence[str], places: Places) -> None:
    named = filled(header)
    if len(named) > 2 and not places.keys() & kind.needs_one_of:
        wanted = " or ".join(kind.names[role][0] for role in kind.needs_one_of)
        raise InputError(f"{where}: no column is named {wanted} (found: {', '.join(named)})")
