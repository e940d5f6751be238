"""The rule sets against datatrove, on real pages. All are taken for English, as it takes them."""

from contextlib import nullcontext

import pytest

from tests.curation.pages import dropped, page
from tests.support.pages import extracted
from tests.support.quality_rules import chain_of, datatrove_verdict, ours_with_spacy_words
from training.main_text.pages import read_pages

RULES = ("gopher", "c4", "fineweb", "gopher,c4,fineweb")


@pytest.fixture(scope="module")
def texts(data):
    return [extracted(each.html).text for each in read_pages(data / "extraction")]


@pytest.fixture(scope="module")
def expected(texts):
    chains = {rules: chain_of(rules) for rules in RULES}
    return {
        rules: {str(n) for n, text in enumerate(texts) if datatrove_verdict(chain, text)[0]}
        for rules, chain in chains.items()
    }


@pytest.mark.parametrize(
    ("words", "most_differing"),
    [(ours_with_spacy_words, 0), (nullcontext, 6)],
    ids=["spacy", "own"],
)
def test_decisions(root, texts, expected, words, most_differing):
    root.write({"a.jsonl": [page(str(n), text, lang="en") for n, text in enumerate(texts)]})
    for rules in RULES:
        with words():
            root.build(settings={"filters.rules": rules, "input.language_field": "lang"})
        assert len(expected[rules]) > 40
        assert len(dropped(root.open()).keys() ^ expected[rules]) <= most_differing
