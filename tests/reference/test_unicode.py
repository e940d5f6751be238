"""Unicode's conformance files through the compiled tokenizer.

Each difference that is allowed here is listed in docs/formulas.md.
"""

import re

import pytest

from corpusmill.text.normal_form import normalise
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words
from tests.text.tokenizing import sentences_of

cased_or_not = pytest.mark.parametrize("keep_case", [False, True])


def cases(path):
    """The segments of each case, and the comment that names the rules applied."""
    for line in path.read_text(encoding="utf-8").splitlines():
        points, _, rules = line.partition("#")
        segments = [re.findall(r"\w{4,}", part) for part in points.split("÷")[1:-1]]
        if segments:
            yield ["".join(chr(int(point, 16)) for point in part) for part in segments], rules


def tokenized(path, settings):
    listed = list(cases(path))
    found = sentences_of(["".join(segments) for segments, _ in listed], settings)
    return [(*case, sentences) for case, sentences in zip(listed, found, strict=True)]


@cased_or_not
def test_words(data, keep_case):
    settings = TextSettings("unicode", keep_case=keep_case)
    listed = tokenized(data / "unicode/WordBreakTest.txt", settings)
    differing = [
        "".join(segments)
        for segments, _, sentences in listed
        if [word for sentence in sentences for word in sentence]
        != [normalise(part, settings) for part in segments if any(map(str.isalnum, part))]
    ]
    assert len(listed) == 1823
    assert differing == ["a\u200d\u2701"]  # no pictograph in the segmenter's newer tables


@cased_or_not
def test_sentences(data, keep_case):
    settings = TextSettings("unicode", keep_case=keep_case)
    listed = tokenized(data / "unicode/SentenceBreakTest.txt", settings)
    differing = [
        rules
        for segments, rules, sentences in listed
        if sentences != list(filter(None, (words(part, settings) for part in segments)))
    ]
    assert (len(listed), len(differing)) == (502, 9)
    assert all("× [8.0]" in rules for rules in differing)  # a full stop before lower case
