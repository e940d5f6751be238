"""Web archives and dumps: which capture counts, and where links lead."""

import random

import pytest

import corpusmill
from corpusmill.errors import RejectsError
from corpusmill.ingest.web.links import NOFOLLOW
from corpusmill.ingest.web.urls import NO_PAGE
from tests.support import crawls
from tests.support.crawls import DAY_1, DAY_2, DAY_3, gzipped, page, redirect, response, wat, wet
from tests.support.roots import Decoded, build_files, jsonl, rows, stage_stats

SITE = "http://site.example/"


def at(path):
    return SITE + path


def canonical(address):
    return f'<link rel="canonical" href="{address}">'


def circle(name, length):
    return [redirect(at(f"{name}{n}"), f"{name}{(n + 1) % length}") for n in range(length)]


def targets(corpus, source):
    """Without the name of the site."""
    return {t.removeprefix(SITE) for s, t in Decoded(corpus).edges if s == source}


CHARSETS = [
    response(at("utf8"), "<p>café".encode()),
    response(at("cp1252"), b"<p>caf\xe9", "text/html; charset=windows-1252"),
    response(at("latin1"), b'<meta charset="ISO-8859-1"><p>caf\xe9'),
    response(at("made-up"), "<p>naïveté".encode(), "text/html; charset=x-klingon"),
]
CAPTURES = [
    *(page(at("revisited"), "first"), crawls.revisit(at("revisited"), DAY_2)),
    *(page(at("failing"), "first"), page(at("failing"), "sorry", status=503, date=DAY_2)),
    *(page(at("gone"), "first", "lost"), page(at("gone"), "sorry", status=404, date=DAY_2)),
    *(page(at("back"), "sorry", status=410), page(at("back"), "second", date=DAY_2)),
    *(page(at("moved"), "first"), redirect(at("moved"), "back", date=DAY_2)),
    *(page(at("detoured"), "first"), redirect(at("detoured"), "back", 302, date=DAY_2)),
    page(at("newer"), "second", date=DAY_2),
    page(at("all-three"), "from warc", "warc-link", head="<title>WARC</title>"),
    page(at("old-warc"), "from warc"),
]
REDIRECTS = [
    *(redirect(at(f"hop{n}"), f"hop{n + 1}", (301, 302, 308)[n % 3]) for n in range(5)),
    page(at("hop5"), "arrived"),
    redirect(at("away"), "https://elsewhere.example"),
    *circle("two", 2),
    *circle("three", 3),
    page(at("to-chain"), "text", "hop0", "hop3", "away", "moved", "detoured"),
    page(at("to-circles"), "text", "two0", "three0", "into"),
    redirect(at("into"), "three1"),
]
LINKING = [
    page(at("print"), "original", "unseen", head=canonical("story")),
    page(at("story"), "original", head=canonical("story")),
    page(at("b?view"), "view", head=canonical("uncrawled")),
    page(at("a?view"), "view", head=canonical("uncrawled")),
    page(at("to-copies"), "text", "print", "uncrawled", "b?view"),
    page(at("wary"), "text", '<a rel="ugc NoFollow" href="spam">x</a>', "story"),
    page(at("closed"), "text", "spam", head='<meta name="robots" content="index, nofollow">'),
    page(at("deep/based"), "text", "../x#part", head='<base href="/other/place/">'),
    page("http://BÜCHER.example:80/", "books"),
    page(at("spell1"), "text", "http://BÜCHER.example:80/#x", "http://[bad"),
    page(at("spell2"), "text", "http://xn--bcher-kva.example/", "javascript:void(0)"),
]


@pytest.fixture(scope="module")
def crawl(executor, tmp_path_factory):
    files = {
        "a.warc.gz": gzipped(*CHARSETS, *CAPTURES, *REDIRECTS, *LINKING),
        "a.warc.wat.gz": gzipped(
            wat(at("all-three"), "WAT", "wat-link"), wat(at("no-warc"), "WAT", "story", "/new")
        ),
        "a.warc.wet.gz": gzipped(
            wet(at("all-three"), "from wet"),
            wet(at("no-warc"), "from wet\nnext line"),
            wet(at("old-warc"), "from wet", DAY_3),
        ),
        "z.warc": page(at("newer"), "first", date=DAY_1),
    }
    return build_files(executor, tmp_path_factory.mktemp("crawl"), files, stages="idf,graph")


def test_three_charsets_give_one_term(crawl):
    assert crawl.term("café")["df"] == 3


def test_a_made_up_charset(crawl):
    assert [hit["id"] for hit in crawl.search("naïveté")] == [at("made-up")]


def test_which_capture_counts(crawl):
    expected = {
        **dict.fromkeys(("revisited", "failing", "detoured"), "first"),
        **dict.fromkeys(("back", "newer"), "second"),
        **dict.fromkeys(("gone", "moved")),
        "old-warc": "from wet",
    }
    bodies = {id: text for id, (_, text) in Decoded(crawl).documents.items()}
    assert {path: bodies.get(at(path)) for path in expected} == expected
    assert targets(crawl, at("gone")) == set()


def test_warc_wet_and_wat_of_one_capture(crawl):
    assert Decoded(crawl).documents[at("all-three")] == ("WARC", "from warc")
    assert targets(crawl, at("all-three")) == {"warc-link"}


def test_wat_gives_wet_its_title_and_links(crawl):
    assert Decoded(crawl).sentences[at("no-warc"), 0] == [["from", "wet"], ["next", "line"]]
    assert [(hit["id"], hit["title"]) for hit in crawl.search("wat")] == [(at("no-warc"), "WAT")]
    assert targets(crawl, at("no-warc")) == {"story", "new"}


def test_every_record_is_accounted_for(crawl):
    counts = crawl.status()["records"]
    assert counts["read"] == len(CHARSETS + CAPTURES + REDIRECTS + LINKING) + 6
    assert counts["kept"] == len(Decoded(crawl).documents)
    assert counts["duplicate"] == len(crawl.table("duplicates"))


def test_the_duplicates_table(crawl):
    assert set(rows(crawl, "duplicates", "id", "representative", "reason")) == {
        *((at(path), at(path), "id") for path in ("newer", "all-three", "old-warc")),
        *((at(path), None, "retired") for path in ("gone", "moved")),
        (at("print"), at("story"), "canonical"),
        (at("b?view"), at("a?view"), "canonical"),
    }


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("to-chain", {"hop5", "https://elsewhere.example/", "back", "detoured"}),
        ("to-circles", {"two0", "three0", "into"}),
        ("to-copies", {"story", "a?view"}),
        ("print", set()),
        ("wary", {"story"}),
        ("closed", set()),
        ("deep/based", {"other/x"}),
    ],
)
def test_where_links_lead(crawl, source, expected):
    assert targets(crawl, at(source)) == expected


def test_two_spellings_are_one_node(crawl):
    books = {id: degree for id, degree in Decoded(crawl).degrees.items() if "cher" in id.lower()}
    assert books == {"http://xn--bcher-kva.example/": (2, 0)}


def test_dropped_links_are_counted(crawl):
    warnings = crawl.status()["stages"]["ingest"]["warnings"]
    assert {f"{NO_PAGE}: 2", f"{NOFOLLOW}: 2"} <= set(warnings)


def test_nofollow_and_canonical_can_be_switched(executor, tmp_path):
    settings = {"input.nofollow_links": True, "duplicates.canonical": False}
    files = {"a.warc": b"".join(LINKING)}
    corpus = build_files(executor, tmp_path, files, stages="graph", settings=settings)
    assert targets(corpus, at("wary")) == {"spam", "story"}
    assert targets(corpus, at("print")) == {"unseen"}
    assert corpus.status()["documents"] == len(LINKING)


def test_damaged_archives(executor, tmp_path):
    def archive(name):
        noise = random.Random(1).randbytes(2000).hex(" ", 3)
        return [page(at(f"{name}{n}"), noise) for n in range(1, 5)]

    flipped = bytearray(gzipped(*archive("flipped")))
    middle = len(flipped) * 5 // 8
    flipped[middle : middle + 8] = bytes(byte ^ 255 for byte in flipped[middle : middle + 8])
    files = {
        "cut.warc": b"".join(archive("cut")[:3])[:-500],
        "cutgz.warc.gz": gzipped(*archive("cutgz")[:3])[:-500],
        "flipped.warc.gz": bytes(flipped),
    }
    with pytest.raises(RejectsError, match=r"input\.max_damaged_files") as raised:
        build_files(executor, tmp_path, files, stages="ingest")
    assert raised.value.exit_code == 3
    failed = corpusmill.open(tmp_path / "root")
    assert failed.status()["snapshot"] is None
    listed = [(row["file"], row["position"]) for row in failed.rejects(last_run=True)]
    assert listed == [(str(tmp_path / "input" / name), 3) for name in files]

    settings = {"input.max_damaged_files": 3}
    corpus = build_files(executor, tmp_path, files, stages="ingest", settings=settings)
    before = {at(f"{name}{n}") for name in ("cut", "cutgz", "flipped") for n in (1, 2)}
    assert set(Decoded(corpus).documents) == before


def test_links_by_id_url_and_path(executor, tmp_path):
    records = [
        {"id": "7", "url": "http://Site.example/docs/seven", "text": "seven"},
        {"id": "notes/b.md", "text": "b"},
        {"id": "by-id", "text": "x", "links": [{"target": 7, "anchor": "lucky"}, "unknown"]},
        {"id": "by-url", "text": "x", "links": ["HTTP://site.example:80/docs/seven#top"]},
        {"id": "by-path", "url": at("docs/a/b"), "text": "x", "links": ["../seven", "/out"]},
        {"id": "notes/a.md", "text": "x", "links": ["b.md", "../site/index.html"]},
    ]
    files = {
        "a.jsonl": jsonl(records),
        "site/index.html": crawls.html("home", '<a href="sub/a%20b.html#x">the\n leaf</a>'),
        "site/sub/a b.html": crawls.html("leaf", "../", at("docs/seven")),
    }
    edges = tmp_path / "edges.tsv"
    edges.write_text(f"by-id\tby-url\t2.5\nby-url\t{at('docs/./seven')}\t4\n7\tby-id\t1\n")
    corpus = build_files(executor, tmp_path, files, links=edges, stages="graph")
    assert set(Decoded(corpus).edges) == {
        *((source, "7") for source in ("by-id", "by-url", "by-path", "site/sub/a b.html")),
        *(("by-id", "unknown"), ("by-id", "by-url"), ("7", "by-id"), ("by-path", at("out"))),
        *(("notes/a.md", "notes/b.md"), ("notes/a.md", "site/index.html")),
        *(("site/index.html", "site/sub/a b.html"), ("site/sub/a b.html", "site/index.html")),
    }
    anchors = corpus.table("link_anchors")["anchor"].to_pylist()
    assert anchors == ["lucky", *[""] * 6, "the leaf", "link", "link"]
    assert corpus.table("link_weights")["weight"].to_pylist() == [2.5, 4, 1]


def test_mediawiki_redirects(executor, tmp_path):
    articles = {
        "Tea": "Drunk in the [[UK]] and [[britain#Food|there]], from a [[Tea_pot]]. [[Chai]]",
        "UK": "#REDIRECT [[Britain]]",
        "Britain": "#redirect [[United Kingdom#Name]]",
        "Chai": "#REDIRECT [[Tea]]",
        "United Kingdom": "Likes [[chai]].",
    }
    pages = "".join(
        f"<page><title>{title}</title><ns>0</ns><revision><text>{text}</text></revision></page>"
        for title, text in articles.items()
    )
    files = {"wiki.xml": f"<mediawiki>{pages}</mediawiki>"}
    corpus = build_files(executor, tmp_path, files, stages="graph")
    assert set(Decoded(corpus).documents) == {"Tea", "United Kingdom"}
    expected = {("Tea", "United Kingdom"), ("Tea", "Tea pot"), ("United Kingdom", "Tea")}
    assert set(Decoded(corpus).edges) == expected
    assert corpus.status()["skipped"] == {"redirect": 3}


def test_zones_columns_and_the_language_filter(executor, tmp_path):
    english = "The river runs through the old town, and people walk along it in the evening."
    german = "Der Fluss fließt durch die alte Stadt, und abends gehen die Leute dort spazieren."
    records = [
        {"id": "en", "text": english, "by": {"name": "Ada Quill"}, "venue": "Hydrology"},
        {"id": "de", "text": german, "by": {"name": "Ada Quill"}},
        {"id": "short", "text": "ok"},
    ]
    settings = {
        "input.fields": ["by.name"],
        "input.columns": ["venue"],
        "input.languages": ["en", "unknown"],
    }
    files = {"a.jsonl": jsonl(records)}
    corpus = build_files(executor, tmp_path, files, settings=settings, stages="idf")
    assert list(rows(corpus, "documents", "id", "language", "by_name", "venue")) == [
        ("en", "en", "Ada Quill", "Hydrology"),
        ("short", "unknown", None, None),
    ]
    assert Decoded(corpus).postings[("quill", False), "en", 2]
    assert [hit["id"] for hit in corpus.search("quill")] == ["en"]
    assert corpus.search("hydrology") == []
    assert stage_stats(tmp_path / "root", "ingest")["skipped"] == {"language de": 1}
