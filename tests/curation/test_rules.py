"""Each published rule, its threshold, and the languages that it is for."""

import random
from dataclasses import fields

import pytest

import corpusmill
from corpusmill.curation.rules import rules_of
from corpusmill.curation.settings import RULE_SETS, FilterSettings
from corpusmill.curation.tables import SIGNALS
from tests.curation.pages import GOOD, dropped, masked, page
from tests.support.prose import LONG_PROSE, PROSE
from tests.support.quality_rules import chain_of, datatrove_verdict, datatrove_with_our_words

NUMBERED = [f"line number {n} is here" for n in range(40)]
FAILING = {
    "gopher_max_duplicate_paragraphs": GOOD + "\n\nAgain" * 3,
    "gopher_max_top_2gram": GOOD + " buy now" * 30,
    "gopher_min_words": LONG_PROSE["en"],
    "gopher_max_hashes": GOOD + "".join(f" #tag{n}" for n in range(15)),
    "gopher_min_alphabetic": GOOD + "".join(f" {n}000" for n in range(20)),
    "c4_max_lorem_ipsum_lines": GOOD + "\nLorem Ipsum dolor sit amet.",
    "c4_max_curly_bracket_lines": GOOD + "\nWrite { to open a block.",
    "c4_min_sentences": LONG_PROSE["en"],
    "fineweb_min_closed_lines": "\n".join([GOOD, *NUMBERED]),
    "fineweb_max_short_lines": ".\n".join([GOOD, *NUMBERED]),
    "fineweb_max_repeated_text": GOOD + "\nThis line is long enough, and it comes twice." * 2,
}


@pytest.mark.parametrize("rule", FAILING)
def test_a_rule_drops_with_its_value_until_it_is_off(filtered, rule):
    records, rule_set = [page("good", GOOD), page("bad", FAILING[rule])], rule.split("_")[0]
    corpus = filtered(records, rules=rule_set)
    assert dropped(corpus) == {"bad": rule}
    (value,) = corpus.view("dropped")["value"].to_pylist()
    assert (value < getattr(FilterSettings, rule)) == ("_min_" in rule)
    assert dropped(filtered(records, **{rule: value})).get("bad") != rule, "comparisons are strict"
    assert dropped(filtered(records, **{rule: "off"})).get("bad") != rule


def test_every_threshold_has_a_signal():
    rules = rules_of(FilterSettings(rules=RULE_SETS))
    names = {each.name for each in fields(FilterSettings)}
    assert {rule.name for rule in rules} == {n for n in names if "_min_" in n or "_max_" in n}
    assert {rule.signal for rule in rules} <= set(SIGNALS.schema.names)


def test_c4_masks_lines_each_by_its_first_rule(filtered):
    lines = ["Menu", "Yes sir.", "Please enable JavaScript now.", "This site uses cookies."]
    lines += [f"A {'x' * 1001} word.", "It was so.[3]", "And so on..."]
    corpus = filtered([page("a", "\n".join([*lines, GOOD]))], rules="c4")
    rules = ["closing_punctuation", "line_words", "javascript", "policy", "longest_word"]
    expected = [("a", n, f"c4_{rule}", lines[n - 1]) for n, rule in enumerate(rules, 1)]
    assert masked(corpus) == [*expected, ("a", 7, "c4_closing_punctuation", lines[6])]


@pytest.mark.parametrize("rules", [*RULE_SETS, ",".join(RULE_SETS)])
def test_decisions_equal_datatroves_on_random_pages(root, tmp_path, rules):
    rng, sentences = random.Random(4), GOOD.replace("\n", "").split(". ")
    odd = ["", " ", "Home", "- a b c", "More...", "1 2 3 4.", "a {b} c.", "We use cookies here."]
    odd += ["Known for it.[1]", "[edit] [1] [2]", "# # #", " It is so. ", "lorem ipsum and so."]

    def line():
        words = " ".join(rng.choices(GOOD.split(), k=rng.randrange(3, 25)))
        return rng.choice([rng.choice(odd), rng.choice(sentences) + ".", words, words + "."])

    texts = ["\n".join(line() for _ in range(rng.randrange(1, 20))) for _ in range(400)]
    records = [page(str(n), text, lang="en") for n, text in enumerate(texts)]
    root.build(
        {"a.jsonl": records}, settings={"filters.rules": rules, "input.language_field": "lang"}
    )
    with datatrove_with_our_words():
        chain = chain_of(rules)
        expected = {str(n) for n, text in enumerate(texts) if datatrove_verdict(chain, text)[0]}
    assert 40 < len(expected) < 360
    assert dropped(root.open()).keys() == expected


def test_rules_for_english_spare_other_languages_and_not_gibberish(filtered):
    german = f"{LONG_PROSE['de']}\n{PROSE['de']}"
    chinese = (
        "村里没有人记得磨坊是什么时候建造的。\n一个干旱的夏天，水车停止了转动。\n主人一家搬到了海边。\n"
        "多年以来那座房子一直空着。\n后来一位老师把它买了下来。\n她开办了小小的图书馆。\n"
        "孩子们每逢周末都来借书。\n有些人整个下午留在窗边读故事。"
    )
    gibberish = " ".join(f"xq{letter}z{number}" for letter in "abcdefgh" for number in range(9))
    records = [page("de", german), page("zh", chinese), page("none", gibberish)]
    records += [page("short de", PROSE["de"]), page("short zh", PROSE["zh"])]
    corpus = filtered(records, rules="Gopher, C4, FineWeb")
    assert dropped(corpus).keys() == {"none", "short de", "short zh"}
    assert dropped(corpus)["none"] == "gopher_min_stop_words"
    assert masked(corpus) == masked(filtered(records, rules="c4")) == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"rules": "gofer"}, "filters.rules has 'gofer', but takes gopher, c4, fineweb"),
        ({"repeated_lines": 1}, "would mask every line"),
        ({"gopher_min_words": "many"}, "must be a valid number, or 'off'"),
        ({"gopher_min_words": "nan"}, "must be a number from 0 up"),
        ({"gopher_max_top_2gram": False}, "is 'false', but must be a valid number, or 'off'"),
        ({"gopher_min_alphabetic": 80}, "is a share from 0 to 1"),
        ({"plugins": "nothing"}, "has 'nothing', but the installed filters are: none"),
    ],
)
def test_a_slip_is_refused_before_anything_is_built(filtered, root, setting, message):
    with pytest.raises(corpusmill.InputError, match=message):
        filtered([page("a", GOOD)], **setting)
    assert not (root.path / "tables").exists()


def test_a_threshold_without_its_rules_is_pointed_out_once(filtered, root, caplog):
    filtered([page("a", GOOD)], rules="c4", gopher_min_words=500, c4_min_sentences=1)
    root.refresh()
    assert [message for message in caplog.messages if "no effect" in message] == [
        "filters.gopher_min_words has no effect, since filters.rules lacks gopher"
    ]
