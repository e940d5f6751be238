import random

import pytest

from corpusmill.search.syntax import Node, QueryError, parse


@pytest.mark.parametrize(
    ("query", "at", "problem"),
    [
        ("", 0, "expected a word"),
        ("AND", 0, "not AND"),
        ("tea OR ", 6, "expected a word"),
        ("tea AND OR cup", 8, "not OR"),
        ('tea "open', 4, "quote is not closed"),
        ("(a (b) c", 0, "not closed"),
        ("a) b", 1, "closes nothing"),
        ("a ()", 3, r"not \)"),
        ("title:", 6, "expected a word"),
        ("a NEAR b", 2, "NEAR/3"),
        ("a NEAR/0 b", 2, "NEAR/3"),
        ("a NEAR/2 b NEAR/2 c", 11, "between two words"),
        ('"a b"~x', 5, "distance"),
        ("t*a", 1, "only end a word"),
        ("tea~2", 3, "only follow"),
        ("tea -cup", 4, "Write AND or NOT"),
        ("(" * 1000 + "a" + ")" * 1000, 100, "100 deep"),
        ("a " * 10_000, 2048, "1,024 terms"),
        ("NOT " * 5000 + "a", 19_600, "100 deep"),
        ("a" * 200_000, 100_000, "100,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_has_its_place(query, at, problem):
    with pytest.raises(QueryError) as raised:
        parse(query)
    assert raised.value.at == at
    with pytest.raises(Exception, match=problem):
        raise raised.value.shown_in(query)


def test_the_message_points_at_the_place():
    lines = str(QueryError(4, "wrong").shown_in("tea\n) cup")).splitlines()
    assert lines == ["query, character 5: wrong", "  tea ) cup", "      ^"]


@pytest.mark.parametrize("query", ["who's there?", "a/b {x}", "ORE and", "NOTE 12:30", "a “b c”"])
def test_what_only_looks_like_an_operator_is_a_word(query):
    assert [part.parts for part in parse(query).parts] == [(), ()]


def test_any_text_is_a_query_or_a_mistake_within_it():
    draw = random.Random(1)
    pieces = ["a", " ", " AND ", " OR ", "NOT ", " NEAR/", "2", "²", *'()"“~*:-\n\0é']
    for _ in range(3000):
        query = "".join(draw.choices(pieces, k=draw.randint(0, 8)))
        try:
            assert isinstance(parse(query), Node)
        except QueryError as mistake:
            assert 0 <= mistake.at <= len(query)
