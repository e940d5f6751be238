"""One page under several addresses."""

import pytest

from tests.support.crawls import DAY_2, page, redirect
from tests.support.roots import Decoded, rows

TEA = "https://shop.example/tea/"
VARIANTS = [
    "http://shop.example/tea/",
    "https://www.shop.example/tea/",
    "https://shop.example/tea",
    "https://shop.example/tea/index.html",
    "https://shop.example/tea/?utm_source=mail&fbclid=1",
    "https://shop.example/tea/;jsessionid=AB12",
]
STORY = " ".join(f"word{n}" for n in range(200))


def warc(*records):
    return {"a.warc": b"".join(records)}


def canonical(address):
    return f'<link rel="canonical" href="{address}">'


def test_spellings_that_the_standard_makes_equal_are_one_id(root):
    first = page("https://shop.example/%7ebob/caf%c3%a9", "old")
    root.build(warc(first, page("HTTPS://Shop.Example:443/x/../~bob/café", "new", date=DAY_2)))
    assert root.texts() == {"https://shop.example/~bob/caf%C3%A9": "new"}


def test_variants_with_one_text_stand_under_the_cleanest(root):
    other = page("http://www.shop.example/tea", "Another text.")
    root.build(warc(*(page(url, "Green tea.") for url in [*VARIANTS, TEA]), other))
    assert set(root.texts()) == {TEA, "http://www.shop.example/tea"}
    listed = set(rows(root.open(), "duplicates", "id", "representative", "reason"))
    assert listed == {(url, TEA, "variant") for url in VARIANTS}

    root.refresh(settings={"duplicates.variants": False})
    assert len(root.texts()) == len(VARIANTS) + 2


@pytest.mark.parametrize("link", [*VARIANTS, "http://shop.example/old?utm_medium=x", "/to-variant"])
def test_a_link_to_any_spelling_counts_for_the_document(root, link):
    records = [page(TEA, "Green tea."), page("https://shop.example/", "Home.", link)]
    records += [redirect("https://shop.example/old", TEA)]
    records += [redirect("https://shop.example/to-variant", VARIANTS[0])]
    root.build(warc(*records), stages="graph")
    assert set(Decoded(root.open()).edges) == {("https://shop.example/", TEA)}


def test_a_canonical_link_merges_only_texts_that_nearly_agree(root):
    head = canonical(TEA)
    records = [
        page(TEA, STORY, head=head),
        page(f"{TEA}print", f"{STORY} Printed today.", head=head),
        page(f"{TEA}other", "A post of its own.", head=head),
        page(f"{TEA}other/print", "A post of its own.", head=head),
        *(page(f"{TEA}{n}", f"Post {n}.", head=canonical("/news")) for n in range(15)),
        page("https://shop.example/", "Home.", "/news"),
    ]
    root.build(warc(*records), stages="graph")
    assert set(rows(root.open(), "duplicates", "id", "representative")) == {
        (f"{TEA}print", TEA),
        (f"{TEA}other/print", f"{TEA}other"),
    }
    assert [target for _, target in Decoded(root.open()).edges] == ["https://shop.example/news"]


@pytest.mark.parametrize("line", ["HTTP://www.shop.example/te%61", "https://shop.example/tea/#top"])
def test_deleting_understands_every_spelling(root, caplog, line):
    root.build(warc(*(page(url, "Green tea.") for url in [*VARIANTS, TEA]), page(TEA + "x", "x")))
    root.refresh(delete=[line])
    assert list(root.texts()) == [TEA + "x"]
    assert "never had" not in caplog.text


def test_deleting_a_page_spares_a_variant_with_another_text(root):
    root.build(warc(page(TEA, "Green tea."), page(VARIANTS[0], "Another text.")))
    for night in "bc":
        root.refresh({f"{night}.jsonl": [{"id": "x", "text": "x"}]}, delete=[TEA], compact=True)
        assert set(root.texts()) == {VARIANTS[0], "x"}


def test_a_relative_link_reaches_an_id_that_has_escapes(root):
    target = "http://a.example/%7Ebob"
    records = [
        {"id": target, "text": "x"},
        {"id": "http://a.example/", "text": "y", "links": ["/%7Ebob"]},
    ]
    root.build({"a.jsonl": records}, stages="graph", settings={"duplicates.variants": False})
    assert set(Decoded(root.open()).edges) == {("http://a.example/", target)}
