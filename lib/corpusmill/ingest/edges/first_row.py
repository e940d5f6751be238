"""Whether a first row without the usual names is a header or a link.

A name that occurs again below is an id. If neither does, the row may still be a link between two
rare nodes, so it is in doubt only where something else speaks for a header.
"""

import re
from collections import Counter
from itertools import takewhile

from corpusmill.ingest.edges.column_names import are_positions, is_index_name, named_weight

_COLUMN_WORDS = re.compile(
    r"(id|name|label|key|title|url|node|vertex|edge|link|col|column|var|source|src|target|dst|"
    r"dest|destination|origin|from|start|end|head|tail|left|right|first|second|subject|object|"
    r"parent|child|user|friend|person|member|author|actor|character|player|page|article|paper|"
    r"doc|document|site|host|domain|item|product|entity|word|term|tag|gene|protein|account|"
    r"follower|follows|sender|receiver|recipient|caller|employee|manager|customer|supplier|"
    r"buyer|seller|winner|loser|package|dependency|citation|reference|neighbou?r|predecessor|"
    r"successor|upstream|downstream|city|airport|station|country)s?"
)
_COLUMN_PAIRS = ({"u", "v"}, {"i", "j"}, {"v1", "v2"}, {"_c0", "_c1"})
_AGENT_AND_PATIENT = re.compile(r"(\w{3,})(?:er|or|ing)s?\t\1(?:ee|ed)s?")
_NAME = re.compile(r"[^\W\d][\w .:()-]{0,40}")
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,\deE\xa0\u202f']*")
_ENOUGH_FOR_A_STYLE = 20


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def index_columns(names: list[str]) -> int:
    """How many columns of a header are an index. Two are left for the ends."""
    return len(list(takewhile(is_index_name, names[:-2])))


def is_surely_header(first: list[str], rows: list[list[str]]) -> bool:
    """Whether the row cannot be a link: it has a name for an index, or for the weight."""
    index = index_columns(first)
    names = first[index:]
    if index and not first[0] and len(rows) > 1 and counts_from([row[0] for row in rows]) == 0:
        return True
    if len(names) < 2 or not all(names[:2]):
        return False
    if not are_positions(names) and any(map(is_number, names)):
        return False
    # R leaves out the index's name, and between spaces nothing shows that pandas' is empty.
    labels = [row[0] for row in rows if len(row) == len(first) + 1]
    if len(labels) == len(rows) > 1 and counts_from(labels) in (0, 1):
        return True
    if index:
        return not first[0] or all(row[0].isdigit() for row in rows)
    weight = named_weight(first)
    return weight > 1 and all(map(is_number, (c for row in rows for c in row[weight:][:1] if c)))


def counts_from(cells: list[str]) -> int | None:
    """The first number, if the cells count up from 0 or from 1."""
    for start in (0, 1):
        if cells == [str(number) for number in range(start, start + len(cells))]:
            return start
    return None


def may_be_header(first: list[str], rows: list[list[str]]) -> bool:
    names, rows = first[:2], [row for row in rows if len(row) > 1]
    ids = Counter(cell for row in rows for cell in row[:2])
    if len(names) < 2 or not all(names) or not rows or any(name in ids for name in names):
        return False
    if are_positions(first):
        return not ids.keys() & {"2", "3"}  # a graph that is numbered from 0 goes on
    if all(map(is_number, filter(None, ids))):
        return not any(map(is_number, names))
    if not all(map(_NAME.fullmatch, names)):
        return False
    thirds = [row[2] for row in rows if len(row) > 2]
    if thirds and first[2:] and _NAME.fullmatch(first[2]) and all(map(is_number, thirds)):
        return True
    return _are_column_words(names, ids) or _stand_out(names, rows, ids)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def _are_column_words(names: list[str], ids: Counter[str]) -> bool:
    """A word that most ids have, as in `page_a` and `page_b`, says nothing."""
    lower = [name.lower() for name in names]
    if _AGENT_AND_PATIENT.fullmatch("\t".join(lower)):
        return True
    if set(lower) in _COLUMN_PAIRS:
        return not all(len(each) == len(names[0]) and each[0].isalpha() for each in ids)
    in_ids = Counter(word for each in ids for word in _words(each))
    return any(
        _COLUMN_WORDS.fullmatch(word) and 2 * in_ids[word] < len(ids)
        for word in _words(" ".join(names))
    )


def _style(name: str) -> str:
    if is_number(name):
        return "number"
    if re.search(r"[/@]|\w\.\w", name):
        return "address"
    if re.search(r"\d", name):
        return "code"
    return "upper" if name.isupper() else "lower" if name.islower() else "mixed"


def _stand_out(names: list[str], rows: list[list[str]], ids: Counter[str]) -> bool:
    """Whether the row is unlike all the others: in its style, or as the only isolated link."""
    for at, name in enumerate(names):
        styles = {_style(row[at]) for row in rows if row[at]}
        is_telling = len(rows) >= _ENOUGH_FOR_A_STYLE or styles <= {"number", "address"}
        if is_telling and len(styles) == 1 and _style(name) not in styles:
            return True
    if len(rows) >= _ENOUGH_FOR_A_STYLE and _share_a_stem(names):
        return not any(map(_share_a_stem, rows[:_ENOUGH_FOR_A_STYLE]))
    is_any_isolated = any(ids[row[0]] == ids[row[1]] == 1 for row in rows)
    return not is_any_isolated and max(map(len, names)) > 1


def _share_a_stem(row: list[str]) -> bool:
    """Whether the first two cells differ only in their last character, as `team1` and `team2`."""
    return len(row[0]) > 3 and row[0][:-1] == row[1][:-1]
