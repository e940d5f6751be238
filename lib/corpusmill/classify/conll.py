"""Tagged tokens, a line each, with a blank line after each sentence: CoNLL-U or plain columns."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import NamedTuple

from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.files.streams import not_utf8
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import opened
from corpusmill.io.delimited import split
from corpusmill.io.encoding import UNDECODED_BYTE, encoding_of

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_HEADING = re.compile(
    r"(words?|tokens?|forms?)[\s,;]+.*\b(tags?|labels?|u?pos|ner)$", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+([-.]\d+)?")
"""Of a token; in CoNLL-U also of a range of words, or of an empty node."""
_QUOTED = re.compile(r'"(?:[^"\t]|"")*"(?:\t"(?:[^"\t]|"")*")+')
_LOOK_AHEAD, _LONGEST_SENTENCE = 200, 100_000

log = logging.getLogger("corpusmill")


class Token(NamedTuple):
    line: int
    word: str
    tag: str
    """Empty if it has none."""


Sentence = list[Token]


def read_conll(file: SourceFile, column: str | None, settings: InputSettings) -> Iterator[Sentence]:
    """`column` is a name of CoNLL-U or a number from 1; by default UPOS, or the last."""
    rest = numbered_lines(file, settings)
    ahead = list(islice(rest, _LOOK_AHEAD))
    sample = [line for _, line in ahead if line and line[0] != "#"]
    separator, width = _layout(file, sample)
    firsts = [_cells(line, separator)[0] for line in sample if line.strip(separator)]
    is_numbered = width > 2 and 2 * sum(map(bool, map(_NUMBER.fullmatch, firsts))) > len(firsts)
    is_conllu = is_numbered and width == len(_CONLLU)
    place = _tag_column(file, column, width, is_conllu)
    titles = _titles(ahead, separator, width)
    sentence, begun = list[Token](), False
    for number, line in chain(ahead, rest, [(0, "")]):
        cells = _cells(line, separator)
        if not "".join(cells).strip() or cells[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
        elif (line[0] == "#" and (is_numbered or len(cells) != width or " = " in line)) or (
            not begun and _HEADING.match(" ".join(cells))
        ):
            continue
        elif not begun and len(cells) < width and (number in titles or len(cells) != place):
            log.warning("%s line %d is skipped as a heading: %r", file.location, number, line[:80])
        elif len(cells) != width and not len(cells) == place == width - 1:
            raise InputError(
                f"{file.location} line {number}: expected {width} columns with a tag in "
                f"column {place + 1}, and found {line[:80]!r}"
            )
        elif is_numbered and not _NUMBER.fullmatch(cells[0].strip()):
            raise InputError(
                f"{file.location} line {number}: expected the token's number in column 1, "
                f"and found {line[:80]!r}"
            )
        elif not is_conllu or cells[0].strip().isdigit():
            tag = "".join(cells[place : place + 1]).strip()
            tag = "" if is_conllu and tag == "_" else tag
            sentence.append(Token(number, cells[1 if is_numbered else 0].strip(), tag))
            begun = True
            if len(sentence) > _LONGEST_SENTENCE:
                raise InputError(
                    f"{file.location} line {number}: a sentence may have at most "
                    f"{_LONGEST_SENTENCE:,} tokens. Put a blank line after each."
                )


def numbered_lines(file: SourceFile, settings: InputSettings) -> Iterator[tuple[int, str]]:
    """Yield every line with its number, blank ones too."""
    with opened(file) as stream:
        encoding = encoding_of(stream, file.location, settings.encoding)
        for number, line in enumerate(TextIOWrapper(stream, encoding, "surrogateescape"), 1):
            if UNDECODED_BYTE.search(line):
                raise InputError(f"{file.location} line {number}: {not_utf8(number).reason}")
            yield number, line.lstrip("\ufeff").rstrip(" \t\n")


def _cells(line: str, separator: str | None) -> list[str]:
    """A quote is a token like any other, unless a spreadsheet evidently wrote it."""
    if separator and '"' in line and (separator != "\t" or _QUOTED.fullmatch(line)):
        return split(line, separator, strip=False)
    return line.split(separator)


def _titles(lines: list[tuple[int, str]], separator: str | None, width: int) -> set[int]:
    """Find the lines before the first tagged token, but for those of its own sentence."""
    above: list[int] = []
    titles = set[int]()
    for number, line in lines:
        cells = _cells(line, separator)
        is_token = "".join(cells).strip() and line[0] != "#" and cells[0] != "-DOCSTART-"
        if not is_token or _HEADING.match(" ".join(cells)):
            titles.update(above)
        elif len(cells) >= width:
            break
        above.append(number)
    return titles


def _layout(file: SourceFile, lines: list[str]) -> tuple[str | None, int]:
    """Guess the separator, where None is any white space, and the number of columns."""
    for separator in ("\t", None, ";", ","):
        widths = Counter(len(_cells(line, separator)) for line in lines)
        width = max(widths, key=widths.__getitem__, default=0)
        if width > 1 and 2 * widths[width] > len(lines):
            return separator, width
    found = f"found {lines[0][:80]!r}" if lines else "it has none"
    raise InputError(f"{file.location}: expected a word and its tag on each line, and {found}")


def _tag_column(file: SourceFile, column: str | None, width: int, is_conllu: bool) -> int:
    names = _CONLLU if is_conllu else ()
    chosen = (column or ("upos" if names else str(width))).lower()
    if chosen in names:
        return names.index(chosen)
    if chosen.isdecimal() and 2 <= int(chosen) <= width:
        return int(chosen) - 1
    choices = ", ".join([*names[2:], f"a number from 2 to {width}"])
    raise InputError(f"{file.location} has no tag column {column!r}. Choose from: {choices}")
