"""Static evidence, from links or from a field."""

from statistics import mean

import pytest

import corpusmill
from tests.support.roots import build_files, build_records, scores


def gains(corpus, query, prior, **options):
    plain = scores(corpus.search(query, None, **options))
    found = scores(corpus.search(query, None, prior=prior, **options))
    assert found.keys() == plain.keys()
    return {id: found[id] - plain[id] for id in plain}


@pytest.mark.parametrize(
    ("prior", "by", "level"),
    [
        ("pagerank", "pagerank", "page"),
        ("In_Degree", "in-degree", "page"),
        ("host-rank", "pagerank", "host"),
        ("domain-rank", "pagerank", "domain"),
    ],
)
def test_a_measure_of_the_graph_saturates(built, corpus, prior, by, level):
    measures = scores(corpus.ranks(by, k=None, level=level))
    settings = {"search": {"prior_weight": 0.5, "prior_pivot": 3}}
    found = gains(corpusmill.open(built[0], settings=settings), "cup w3", prior)
    name = "id" if level == "page" else level
    node = {hit["id"]: hit["fields"][name] for hit in corpus.search("cup w3", None, columns=name)}
    pivot = 3 * mean(measures.values())
    values = {id: measures.get(node[id], 0) for id in found}
    assert found == pytest.approx({id: 0.5 * v / (v + pivot) for id, v in values.items()})
    assert len({round(gain, 9) for gain in found.values()}) > (1 if level == "domain" else 2)


def test_a_field_counts_from_its_least_value_in_units_of_the_mean(executor, tmp_path):
    values = {"least": -4, "middle": -1, "most": 5, "none": None}
    records = [{"id": id, "text": "tea", "about": {"score": v}} for id, v in values.items()]
    settings = {"search": {"prior_weight": 1, "prior_pivot": 1}}
    corpus = build_records(executor, tmp_path, records, stages="idf", settings=settings)
    expected = {"least": 0, "middle": 3 / (3 + 4), "most": 9 / (9 + 4), "none": 0}
    assert gains(corpus, "tea", "about.score") == pytest.approx(expected)
    assert corpus.search("tea", 1, prior="-about.score")[0]["id"] == "least"


def test_a_cell_of_a_spreadsheet_is_a_number_if_it_spells_one(executor, tmp_path):
    table = "id,text,Page views\na,tea,1\nb,tea,1e308\nc,tea,n/a\nd,tea,inf\ne,tea,1e308\n"
    corpus = build_files(executor, tmp_path, {"pages.csv": table}, stages="idf")
    assert list(scores(corpus.search("tea", prior="page views"))) == [*"beacd"]
    with pytest.raises(corpusmill.InputError, match=r"no document has a number in 'text'.*views"):
        corpus.search("tea", prior="text")


@pytest.mark.parametrize("model", ["bm25", "ql", "cosine", "zones", "tf"])
@pytest.mark.parametrize("query", ["tea", "w50", "w50 w51 cup"])
def test_the_default_weight_is_a_small_share_of_the_best_score(corpus, model, query):
    most = max(gains(corpus, query, "pagerank", model=model).values())
    assert 0 < most < min(0.4, corpus.search(query, 1, model=model)[0]["score"])


@pytest.mark.parametrize("model", ["bm25", "web"])
def test_a_page_to_which_all_link_does_not_beat_the_page_about_the_query(executor, tmp_path, model):
    def record(id, title, text):
        return {"id": id, "title": title, "text": text, "links": ["licence"]}

    records = [record(f"p{n}", f"Part {n}", f"Other matters, number {n}") for n in range(30)]
    records.append(record("licence", "Licence", "You may copy this book on tea and other things"))
    records.append(record("tea", "Tea", "Tea is made of leaves. Green tea is not oxidised"))
    corpus = build_records(executor, tmp_path, records, stages="idf,pagerank,anchors")
    assert list(scores(corpus.search("tea", model=model, prior="pagerank"))) == ["tea", "licence"]


def test_a_prior_from_links_names_what_it_needs(executor, demo_root, tmp_path):
    with pytest.raises(corpusmill.InputError, match="--stages hosts"):
        corpusmill.open(demo_root).search("tea", prior="host-rank")
    corpus = build_records(executor, tmp_path, [{"id": "a", "text": "tea"}], stages="idf")
    with pytest.raises(corpusmill.InputError, match="has no links"):
        corpus.search("tea", prior="in-degree")
