"""What an opened root answers, against the plain versions."""

import pytest

import corpusmill
from tests.support.plain import END, START
from tests.support.roots import scores

QUERIES = ["ocean tides moon", "Sun sun WHALES", "the Earth's orbit", "of the", "tea unheard"]


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0.9, 0.4)])
def test_search_is_bm25(demo_root, plain, query, k1, b):
    corpus = corpusmill.open(demo_root, settings={"search.k1": k1, "search.b": b})
    hits = corpus.search(query, 1000)
    assert scores(hits) == pytest.approx(plain.bm25(query, k1, b))
    assert hits == sorted(hits, key=lambda hit: (-hit["score"], hit["id"]))
    assert [hit["title"] for hit in hits] == [plain.documents[hit["id"]][0] for hit in hits]
    assert corpus.search(query, 2) == hits[:2]


@pytest.mark.parametrize("query", ["who's there?", "a/b {x}", '"open', "AND", ""])
def test_ranked_search_takes_any_text(corpus, plain, query):
    assert scores(corpus.search(query, 1000)) == pytest.approx(plain.bm25(query))


def test_term_is_analyzed_as_documents_are(corpus, plain):
    df, cf, idf = plain.idf["whale", False]
    assert corpus.term("Whales") == {"term": "whale", "df": df, "cf": cf, "idf": pytest.approx(idf)}


def test_a_shadowed_version_answers_nothing(corpus):
    assert corpus.term("obsolete") == {"term": "obsolet", "df": 0, "cf": 0, "idf": None}
    assert corpus.search("obsolete") == []
    assert corpus.ngram("obsolete")["count"] == 0
    assert "gone" not in scores(corpus.ranks(k=None))


@pytest.mark.parametrize(
    "gram",
    [
        ("around", "the", "sun"),
        ("tea", "the", "sun"),
        ("tea", "whale", "sun"),
        ("unheard", "the", "sun"),
        ("the", "unheard"),
        ("sun",),
        (START, "the", "sun"),
        ("the", "sun", END),
    ],
)
def test_ngram_backs_off(corpus, plain, gram):
    text = " ".join(word for word in gram if word not in (START, END))
    answer = corpus.ngram(text, start=START in gram, end=END in gram)
    assert answer["count"] == plain.ngrams.get(gram, [0])[0]
    assert answer["score"] == pytest.approx(plain.backoff(gram))


@pytest.mark.parametrize("pair", [("solar", "system"), ("system", "solar"), ("tea", "unheard")])
def test_ppmi_of_a_pair(corpus, plain, pair):
    answer = corpus.ppmi(*pair)
    assert answer["count"] == plain.cooccurrence.get(pair, 0)
    assert answer["ppmi"] == pytest.approx(plain.exact_ppmi.get(pair, 0), abs=1e-12)


@pytest.mark.parametrize("word", ["tea", "sun", "the"])
def test_similar_is_the_cosine_of_ppmi_rows(corpus, plain, word):
    found = scores(corpus.similar(word, 10_000), "word")
    assert found == pytest.approx(plain.similar(word), abs=1e-6)
    assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.parametrize("by", ["pagerank", "authority", "hub", "in-degree", "out-degree"])
def test_ranks(corpus, plain, by):
    ranked = corpus.ranks(by, None)
    names = ["pagerank", "authority", "hub", "in-degree", "out-degree"]
    measures = {
        id: (rank, *plain.hits[id], *plain.degrees[id]) for id, rank in plain.pagerank.items()
    }
    expected = {id: values[names.index(by)] for id, values in measures.items()}
    assert scores(ranked) == pytest.approx(expected, abs=1e-8)
    assert ranked == sorted(ranked, key=lambda row: (-row["score"], row["id"]))
    assert corpus.ranks(by, 3) == ranked[:3]
