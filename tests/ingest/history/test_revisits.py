"""What the records of one address come to, in the cases that random histories do not reach."""

import pytest

import corpusmill
from tests.support.crawls import (
    DAY_1,
    DAY_2,
    DAY_3,
    html,
    page,
    record,
    redirect,
    response,
    revisit,
    wet,
)
from tests.support.roots import Decoded

A, B, C = (f"https://site.example/{path}" for path in ("a", "dir/b", "c"))
FERRY = html("The ferry leaves at noon.", "next")
UNCHANGED = {"added": 0, "replaced": 0, "deleted": 0, "unchanged": 1}


def test_a_revisit_undoes_a_bad_night_without_a_new_text(root):
    root.build({"1.warc": response(A, FERRY)})
    root.refresh({"2.warc": page(A, "Down for maintenance.", date=DAY_2)})
    result = root.refresh({"3.warc": revisit(A, DAY_3, FERRY)})
    assert (root.texts(), result["changes"]["replaced"]) == ({A: "The ferry leaves at noon."}, 1)
    assert root.open().table("documents")["text"].to_pylist().count(root.texts()[A]) == 1


def test_a_revisit_waits_for_its_original(root):
    result = root.build({"2.warc": revisit(B, DAY_2, FERRY) + page(C, "other")}, stages="graph")
    status = root.open().status()
    assert status["skipped"] == {"revisit without its original": 1}
    assert (
        "revisits whose original is in no input so far: 1"
        in status["stages"]["ingest"]["warnings"][0]
    )

    result = root.refresh({"1.warc": response(A, FERRY)})
    assert result["records"] == {"read": 3, "kept": 3, "duplicate": 0, "skipped": 0, "rejected": 0}
    assert set(Decoded(root.open()).edges) == {
        (A, "https://site.example/next"),
        (B, "https://site.example/dir/next"),
    }


@pytest.mark.parametrize("again", [response(A, FERRY, date=DAY_2), revisit(A, DAY_2, FERRY)])
def test_the_same_content_is_unchanged_and_its_links_count_once(root, again):
    root.build({"1.warc": response(A, FERRY)})
    result = root.refresh({"2.warc": again})
    assert (result["changes"], result["links"]["kept"]) == (UNCHANGED, 1)

    (root.input / "1.warc").unlink()
    result = root.refresh(prune=True, compact=True)
    assert (result["changes"], result["links"]["kept"]) == (UNCHANGED, 1)


def test_a_text_outlasts_a_window_of_nights(root):
    """Each night refers to the one before, and only the last is kept."""
    days = [f"2024-03-0{day}T12:00:00Z" for day in range(1, 6)]
    root.build({"0.warc": response(A, FERRY, date=days[0])})
    for night in range(1, 5):
        (root.input / f"{night - 1}.warc").unlink()
        capture = revisit(A, days[night], fetch=(A, days[night - 1]), status=304)
        assert root.refresh({f"{night}.warc": capture}, prune=True)["changes"] == UNCHANGED
    root.refresh(settings={"input.html_text": "all"})
    assert list(root.texts()) == [A]


@pytest.fixture
def pruned(root):
    """Only the root has the text of A."""
    english = html("The river runs through the old town, and people walk along it.", "next")
    root.build({"1.warc": response(A, english), "2.warc": revisit(A, DAY_2, english)})
    (root.input / "1.warc").unlink()
    root.refresh(prune=True, compact=True)
    return root


@pytest.mark.parametrize("way", ["record_of", "fetch"])
def test_a_pruned_original_is_still_found_by_its_other_names(pruned, way):
    later = [revisit(url, DAY_3, **{way: (A, DAY_1)}) for url in (A, B)]
    (pruned.input / "2.warc").unlink()
    pruned.refresh({"3.warc": b"".join(later)}, prune=True)
    assert set(pruned.texts()) == {A, B}


def test_the_only_copy_of_a_text_outlasts_a_setting_that_leaves_it_out(pruned):
    before = pruned.texts()
    assert pruned.refresh(settings={"input.languages": ["de"]}, compact=True)["documents"] == 0
    assert pruned.refresh(settings={"input.languages": []})["links"]["kept"] == 1
    assert pruned.texts() == before


def test_mending_does_not_give_up_the_only_copy_of_a_text(pruned):
    pruned.refresh({"3.warc": page(B, "b") + page(C, "c")})
    for file in pruned.path.glob("tables/documents/*/*.parquet"):
        file.unlink()
    with pytest.raises(corpusmill.RejectsError, match="originals of 1 revisits were only in"):
        pruned.refresh()
    assert pruned.refresh(allow_shrink=True)["documents"] == 2


def test_a_revisit_of_an_error_is_that_error(root):
    records = [response(A, status=404), page(A, "back", date=DAY_2), page(C, "other")]
    root.build({"1.warc": b"".join(records), "2.warc": revisit(A, DAY_3, record_of=(A, DAY_1))})
    assert list(root.texts()) == [C]


def test_an_interim_response_is_passed_over(root):
    block = b"HTTP/1.1 103 Early Hints\r\nLink: <a.css>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n<html>text"
    root.build({"1.warc": record("response", A, "application/http", block)})
    assert root.texts() == {A: "text"}


def test_a_copy_is_read_again_with_its_original(root):
    root.build({"1.warc": response(A, FERRY), "2.warc": revisit(B, DAY_2, FERRY)})
    root.refresh(settings={"input.html_text": "all"})
    assert root.texts() == dict.fromkeys((A, B), "The ferry leaves at noon.\n\nlink")


def test_a_revisit_does_not_bring_back_what_was_deleted(root):
    root.build(
        {"1.warc": response(A, FERRY) + page(C, "other"), "2.warc": revisit(A, DAY_2, FERRY)}
    )
    root.refresh({"3.warc": revisit(B, DAY_3, record_of=(A, DAY_1))}, delete=[A])
    assert list(root.texts()) == [C]
    root.refresh(settings={"input.html_text": "all"})
    assert list(root.texts()) == [C]


@pytest.mark.parametrize(
    "part",
    [
        page(A, "The fer", date=DAY_2, warc={"WARC-Truncated": "time"}),
        page(A, "The fer", date=DAY_2, http={"Content-Length": "5000"}),
        response(A, b"a\r\n<p>The fer\r\n", date=DAY_2, http={"Transfer-Encoding": "chunked"}),
        page(A, "The fer", date=DAY_2, warc={"WARC-Truncated": "time"}) + wet(A, "The fer", DAY_2),
    ],
)
def test_a_truncated_capture_is_a_page_only_for_want_of_a_whole_one(root, part):
    root.build({"2.warc": part})
    assert root.texts() == {A: "The fer"}
    root.refresh({"1.warc": response(A, FERRY)})
    assert root.texts() == {A: "The ferry leaves at noon."}


@pytest.mark.parametrize(
    "options",
    [
        {"head": '<meta name="ROBOTS" content="NoIndex, follow">'},
        {"head": '<meta name="robots" content="none">'},
        {"http": {"X-Robots-Tag": "noarchive, noindex"}},
    ],
)
def test_noindex_retires_a_page(root, options):
    root.build({"1.warc": page(A, "first") + page(C, "other")})
    root.refresh({"2.warc": page(A, "second", date=DAY_2, **options)})
    assert (list(root.texts()), root.open().status()["skipped"]) == ([C], {"noindex": 1})
    root.refresh(settings={"input.noindex_pages": True})
    assert root.texts()[A] == "second"


def test_a_meta_refresh_is_a_redirect_only_if_it_is_immediate(root):
    def refreshing(url, content):
        return page(url, "Wait.", head=f'<meta http-equiv="Refresh" content="{content}">')

    records = [refreshing(B, "0; URL='../c'"), refreshing(C, "30; url=/a"), page(A, "text", B)]
    root.build({"1.warc": b"".join(records)}, stages="graph")
    assert (set(root.texts()), set(Decoded(root.open()).edges)) == ({A, C}, {(A, C)})


@pytest.mark.parametrize(
    ("later", "retires"),
    [
        (response(A, "p { margin: 0 }", "text/css", date=DAY_2), True),
        (
            page(A, "Der Fluss fließt durch die alte Stadt, und wir gehen spazieren.", date=DAY_2),
            True,
        ),
        (response(A, "{}", "application/json", date=DAY_2), False),
        (response(A, "%PDF-", date=DAY_2, warc={"WARC-Truncated": "length"}), False),
        (record("conversion", A, "image/png", b"x", DAY_2), False),
    ],
)
def test_a_page_goes_when_its_address_gives_something_else(root, later, retires):
    files = {"1.warc": page(A, "Sorry."), "2.warc": later}
    result = root.build(files, settings={"input.languages": ["en", "unknown"]})
    assert (result["documents"], result["records"]["skipped"]) == (int(not retires), 1)


def test_a_long_address_is_not_repeated_in_thousands_of_links(root):
    long = f"{A}/{'x' * 20_000}/"
    records = page(long, "few", "1") + page(long + "y", "many", *map(str, range(5000)))
    root.build({"1.warc": records}, settings={"input.max_rejected": 0.5})
    assert list(root.texts().values()) == ["few"]
    assert "address is too long" in root.open().rejects()[0]["reason"]


def test_files_for_crawlers_are_no_documents(root):
    records = [
        response("https://site.example/robots.txt", "Disallow: /x", "text/plain"),
        response("https://site.example/sitemap.txt", A, "text/plain"),
        response("https://site.example/map", '<?xml version="1.0"?><urlset></urlset>'),
        response("https://site.example/about/robots.txt", "On robots.", "text/plain"),
    ]
    root.build({"1.warc": b"".join(records)})
    assert list(root.texts().values()) == ["On robots."]


def test_a_warc_header_can_be_the_id(root):
    records = [page(url, "text", A, warc={"WARC-TREC-ID": url[-1]}) for url in (A, B)]
    records += [redirect(C, A), record("warcinfo", "", "text/plain", b"")]
    root.build({"1.warc": b"".join(records)}, "graph", settings={"input.id_field": "warc-trec-id"})
    assert set(Decoded(root.open()).edges) == {("b", "a")}
    assert corpusmill.verify(root.path)["ok"]
