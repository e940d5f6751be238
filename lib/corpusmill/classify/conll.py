"""Tagged tokens, a line each, with a blank line after each sentence: CoNLL-U or plain columns."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import NamedTuple

from corpusmill.errors import InputError
from corpusmill.ingest.files.rejections import not_utf8
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import opened
from corpusmill.io.delimited import split
from corpusmill.io.encoding import UNDECODED_BYTE, encoding_of

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_HEADING = re.compile(
    r"(words?|tokens?|forms?)[\s,;]+.*\b(tags?|labels?|u?pos|ner)$", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+([-.]\d+)?")
"""The number of a token; in CoNLL-U also that of a range of words, or of an empty node."""
_QUOTED = re.compile(r'"(?:[^"\t]|"")*"(?:\t"(?:[^"\t]|"")*")+')
_LOOK_AHEAD, _LONGEST_SENTENCE = 200, 100_000

log = logging.getLogger("corpusmill")


class Token(NamedTuple):
    line: int
    word: str
    tag: str
    """Empty if it has none."""


Sentence = list[Token]


class _Layout(NamedTuple):
    separator: str | None
    """None is any white space."""
    width: int
    is_numbered: bool
    """Whether the first column has the token's number, and the second its word."""

    @property
    def is_conllu(self) -> bool:
        return self.is_numbered and self.width == len(_CONLLU)


def read_conll(file: SourceFile, column: str | None, settings: InputSettings) -> Iterator[Sentence]:
    """Yield the sentences, with the tags of `column`.

    That is a name of CoNLL-U or a number from 1; by default UPOS, or the last.
    """
    rest = numbered_lines(file, settings)
    ahead = list(islice(rest, _LOOK_AHEAD))
    layout = _guess_layout(file, [line for _, line in ahead if line and line[0] != "#"])
    separator, width, is_numbered = layout
    tag_at = _tag_column(file, column, layout)
    titles = _titles(ahead, layout)
    sentence, begun = list[Token](), False
    for number, line in chain(ahead, rest):
        cells = _cells(line, separator)
        if _ends_sentence(cells):
            if sentence:
                yield sentence
            sentence = []
            continue
        is_comment = line[0] == "#" and (is_numbered or len(cells) != width or " = " in line)
        if is_comment or (not begun and _HEADING.match(" ".join(cells))):
            continue
        if not begun and len(cells) < width and (number in titles or len(cells) != tag_at):
            log.warning("%s line %d is skipped as a heading: %r", file.location, number, line[:80])
            continue
        lacks_only_the_tag = len(cells) == tag_at == width - 1
        if len(cells) != width and not lacks_only_the_tag:
            raise InputError(
                f"{file.location} line {number}: expected {width} columns with a tag in "
                f"column {tag_at + 1}, and found {line[:80]!r}"
            )
        if is_numbered and not _NUMBER.fullmatch(cells[0].strip()):
            raise InputError(
                f"{file.location} line {number}: expected the token's number in column 1, "
                f"and found {line[:80]!r}"
            )
        if layout.is_conllu and not cells[0].strip().isdigit():  # a range, or an empty node
            continue
        tag = "" if lacks_only_the_tag else cells[tag_at].strip()
        if layout.is_conllu and tag == "_":
            tag = ""
        sentence.append(Token(number, cells[1 if is_numbered else 0].strip(), tag))
        begun = True
        if len(sentence) > _LONGEST_SENTENCE:
            raise InputError(
                f"{file.location} line {number}: a sentence may have at most "
                f"{_LONGEST_SENTENCE:,} tokens. Put a blank line after each."
            )
    if sentence:
        yield sentence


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


def _ends_sentence(cells: list[str]) -> bool:
    return not "".join(cells).strip() or cells[0] == "-DOCSTART-"


def _titles(lines: list[tuple[int, str]], layout: _Layout) -> set[int]:
    """Find the lines before the first tagged token, but for those of its own sentence."""
    above: list[int] = []
    titles = set[int]()
    for number, line in lines:
        cells = _cells(line, layout.separator)
        if _ends_sentence(cells) or line[0] == "#" or _HEADING.match(" ".join(cells)):
            titles.update(above)
        elif len(cells) >= layout.width:
            break
        above.append(number)
    return titles


def _guess_layout(file: SourceFile, lines: list[str]) -> _Layout:
    """Take the first separator that cuts most lines into the same number of columns."""
    for separator in ("\t", None, ";", ","):
        widths = Counter(len(_cells(line, separator)) for line in lines)
        width = max(widths, key=widths.__getitem__, default=0)
        if width > 1 and 2 * widths[width] > len(lines):
            firsts = [_cells(line, separator)[0] for line in lines if line.strip(separator)]
            numbers = sum(1 for first in firsts if _NUMBER.fullmatch(first))
            return _Layout(separator, width, is_numbered=width > 2 and 2 * numbers > len(firsts))
    found = f"found {lines[0][:80]!r}" if lines else "it has none"
    raise InputError(f"{file.location}: expected a word and its tag on each line, and {found}")


def _tag_column(file: SourceFile, column: str | None, layout: _Layout) -> int:
    names, width = _CONLLU if layout.is_conllu else (), layout.width
    chosen = (column or ("upos" if names else str(width))).lower()
    if chosen in names:
        return names.index(chosen)
    if chosen.isdecimal() and 2 <= int(chosen) <= width:
        return int(chosen) - 1
    choices = ", ".join([*names[2:], f"a number from 2 to {width}"])
    raise InputError(f"{file.location} has no tag column {column!r}. Choose from: {choices}")
