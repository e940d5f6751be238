"""The syntax of Boolean queries."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from corpusmill.errors import InputError

MAX_CHARACTERS, MAX_TERMS, MAX_DEPTH = 100_000, 1024, 100
_MAX_DISTANCE = 1 << 30

_GRAMMAR = r"""
?any: all (_OR all)*
?all: operand (_AND? operand)*
?operand: NOT operand -> negation
    | FIELD operand -> scoped
    | leaf NEAR leaf -> near
    | leaf
    | _OPEN any _CLOSE
leaf: WORD | PHRASE

_OR.3: /OR(?![^\s()"“”])/
_AND.3: /AND(?![^\s()"“”])/
NOT.3: /NOT(?![^\s()"“”])/
NEAR.3: /NEAR(\/[^\s()"“”]*)?(?![^\s()"“”])/
FIELD.2: /[^\W\d][\w.-]*:/
PHRASE: /["“”][^"“”]*["“”](~[^\s()]*)?/
WORD: /[^\s()"“”]+/
_OPEN: "("
_CLOSE: ")"
%ignore /\s+/
"""


@dataclass(frozen=True)
class Node:
    kind: Literal["any", "all", "not", "field", "near", "word", "prefix", "phrase"]
    at: int
    text: str = ""
    distance: int = 0
    parts: tuple["Node", ...] = ()
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((part.depth for part in self.parts), default=0))
        if self.depth > MAX_DEPTH:
            raise QueryError(self.at, f"operators may nest {MAX_DEPTH} deep")


class QueryError(Exception):
    def __init__(self, at: int, problem: str) -> None:
        self.at, self.problem = at, problem

    def shown_in(self, query: str) -> InputError:
        start = max(self.at - 40, 0)
        line = "".join(c if c.isprintable() else " " for c in query[start : self.at + 40])
        pointer = " " * (self.at - start) + "^"
        return InputError(f"query, character {self.at + 1}: {self.problem}\n  {line}\n  {pointer}")


def _distance(digits: str, at: int, least: int, example: str) -> int:
    if not digits.isdecimal() or int(digits[:12]) < least:
        raise QueryError(at, f"expected a distance in words, as in {example}")
    return min(int(digits[:12]), _MAX_DISTANCE)


@v_args(inline=True)
class _TreeBuilder(Transformer[Token, Node]):
    def any(self, *parts: Node) -> Node:
        return Node("any", parts[0].at, parts=parts)

    def all(self, *parts: Node) -> Node:
        return Node("all", parts[0].at, parts=parts)

    def negation(self, token: Any, part: Node) -> Node:
        return Node("not", token.start_pos, parts=(part,))

    def scoped(self, token: Any, part: Node) -> Node:
        return Node("field", token.start_pos, token[:-1], parts=(part,))

    def near(self, left: Node, token: Any, right: Node) -> Node:
        for side in (left, right):
            if side.distance:
                raise QueryError(side.at, "a phrase beside NEAR cannot have a ~ of its own")
        distance = _distance(token[5:], token.start_pos, 1, "tea NEAR/3 cup")
        return Node("near", token.start_pos, distance=distance, parts=(left, right))

    def leaf(self, token: Any) -> Node:
        at = token.start_pos
        if token.type == "PHRASE":
            end = max(map(token.rfind, '"“”'))
            tail = token[end + 1 :]
            slop = _distance(tail[1:], at + end + 1, 0, '"green tea"~2') if tail else 0
            return Node("phrase", at, token[1:end], slop)
        word = token.removesuffix("*")
        for sign, problem in _MISPLACED_SIGNS.items():
            if sign in word:
                raise QueryError(at + word.index(sign), problem)
        if word[:1] in ("-", "+", "!") and word[1:2].isalpha():
            raise QueryError(at, f"{word[0]} is no operator here. Write AND or NOT")
        return Node("word" if word == token else "prefix", at, word)


_MISPLACED_SIGNS = {"*": "* may only end a word", "~": '~ may only follow a "phrase"'}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", transformer=_TreeBuilder())


def parse(query: str) -> Node:
    if len(query) > MAX_CHARACTERS:
        raise QueryError(MAX_CHARACTERS, f"a Boolean query may have {MAX_CHARACTERS:,} characters")
    try:
        _check_tokens(query)
        node: Any = _parser().parse(query)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is None:
            raise QueryError(error.pos_in_stream or 0, "this quote is not closed") from None
        if token.type == "$END":
            raise QueryError(len(query.rstrip()), "expected a word or a phrase") from None
        if token.type == "NEAR":
            raise QueryError(token.start_pos, "NEAR stands between two words or phrases") from None
        raise QueryError(token.start_pos, f"expected a word or a phrase, not {token}") from None
    return node


def _check_tokens(query: str) -> None:
    opened, terms = list[int](), 0
    for token in _parser().lex(query):
        at = token.start_pos or 0
        terms += token.type in ("WORD", "PHRASE")
        if token.type == "_OPEN":
            opened.append(at)
        elif token.type == "_CLOSE" and not opened:
            raise QueryError(at, "this parenthesis closes nothing")
        elif token.type == "_CLOSE":
            opened.pop()
        if terms > MAX_TERMS:
            raise QueryError(at, f"a Boolean query may have {MAX_TERMS:,} terms")
        if len(opened) > MAX_DEPTH:
            raise QueryError(at, f"parentheses may nest {MAX_DEPTH} deep")
    if opened:
        raise QueryError(opened[-1], "this parenthesis is not closed")
