import gzip

import pytest

from corpusmill import InputError
from corpusmill.evaluation.topics import read_topics

TOPICS = {"1": "green tea", "2": "café, milk & sugar"}
TREC = """<top>
<num> Number: 1
<title> Topic: green
tea
<desc> Description:
Is it healthy?
<narr> Narrative:
Any study.
</top>
<TOP><NUM>2</NUM><TITLE>café, milk &amp; sugar</TITLE></TOP>
"""
FORMS = {
    "trec": TREC,
    "web track": '<webtrack>\n<topic number="1" type="x"><query>green tea</query>'
    '<subtopic number="7">no</subtopic></topic>\n'
    '<topic number="2"><query><![CDATA[café, milk & sugar]]></query></topic></webtrack>',
    "documents": "<DOC>\n<DOCNO> 1 </DOCNO>\ngreen tea\n</DOC>\n"
    "<DOC>\n<DOCNO> 2 </DOCNO>\ncafé, milk & sugar\n</DOC>\n",
    "smart": ".I 1\n.W\ngreen\ntea\n.A\nAuthor\n.I 2\n.T\ncafé,\n.W\nmilk & sugar\n",
    "beir": '{"_id": "1", "text": "green tea", "metadata": {}}\n\n'
    '{"_id": 2, "text": "café, milk & sugar"}\n',
    "json list": '[\n{"qid": 1, "query": "green tea"},\n{"qid": 2, "query": "café, milk & sugar"}]',
    "pasted": '```json\n{"id": 1, "text": "green tea"},\n'
    '{"id": 2, "text": "café, milk & sugar"},\n```\n',
    "json object": '{"1": "green tea", "2": "café, milk & sugar"}',
    "tsv": "1\tgreen tea\n\t\n2\tcafé, milk & sugar",
    "tsv twice": "qid\tquery\n1\tgreen tea\n2\tcafé, milk & sugar\n" * 2,
    "csv": '1,green tea\n2,"café, milk\n& sugar"\n',
    "csv unquoted": "1,green tea\n2,café, milk & sugar\n",
    "titled": "Our topics;\n;\nQuery Text;Topic ID\ngreen tea;1\ncafé, milk & sugar;2\n",
    "spaces": "# comment\n1 green tea\n2  café, milk & sugar\n",
    "colons": "1:green tea\n2:café, milk & sugar\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_however_it_is_saved(saved, form):
    windows = "\ufeff" + FORMS[form].replace("\n", "\r\n")
    for content in (FORMS[form], windows, gzip.compress(windows.encode())):
        assert read_topics(saved(content)) == TOPICS


def test_fields_are_chosen_and_joined(saved):
    assert read_topics(saved(TREC), field="title,desc")["1"] == "green tea Is it healthy?"
    assert read_topics(saved(TREC), field="narr") == {"1": "Any study.", "2": ""}


def test_ids_stay_as_they_are_spelled(saved):
    assert list(read_topics(saved("007\ta\na b\tb\nq#3\tc\n"))) == ["007", "a b", "q#3"]


@pytest.mark.parametrize("mark", "\t,")
def test_an_open_quote_takes_no_other_topic(saved, mark):
    content = '1|"open\n2|\n3|AND\n4|12"\n'.replace("|", mark)
    assert read_topics(saved(content)) == {"1": '"open', "2": "", "3": "AND", "4": '12"'}


def test_a_phrase_keeps_its_quotes(saved):
    assert read_topics(saved('1\t"green tea"\n')) == {"1": '"green tea"'}


def test_a_damaged_topic_is_reported_and_keeps_its_position(saved, notes):
    content = '{"id": "a", "text": "x"}\n{"id": "b", "te\n{"id": "c", "text": "z"}\n'
    assert read_topics(saved(content), "position") == {"1": "x", "3": "z"}
    assert "line 2 is left out" in notes.text


@pytest.mark.parametrize("content", ["Nr\tFrage\n4\ta\n8\tb\n", "Query\na\nb\n"])
def test_a_heading_takes_no_position(saved, content):
    assert read_topics(saved(content), "position") == {"1": "a", "2": "b"}


def test_bare_queries_are_numbered_on_request(saved):
    assert read_topics(saved("green tea\n\nmilk, sugar\n"), "position") == {
        "1": "green tea",
        "2": "milk, sugar",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no topics"),
        ("green tea\nblack tea\n", "no ids.*--topic-ids position"),
        ("1\ta\n1\tb\n", "line 2: topic '1' has a second query"),
        ('{"id": 1, "words": "a"}\n', "no topic has a field named text"),
        ('[{"id": 1, ', "not JSON"),
        ("1\tcafé".encode("cp1252"), "line 1: not UTF-8"),
        ("1\ttea".encode("utf-16-le"), "UTF-16"),
        (gzip.compress(b"1\ttea\n")[:-9], "cut off"),
    ],
)
def test_a_bad_file_names_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_topics(saved(content))


def test_utf16_with_a_mark(saved):
    text = "1\tcafé\r\n2\ttea\r\n"
    assert read_topics(saved(text.encode("utf-16"))) == read_topics(saved(text.encode()))


def test_no_file(tmp_path):
    with pytest.raises(InputError, match="no such file; expected topics"):
        read_topics(str(tmp_path / "none"))
    with pytest.raises(InputError, match="not a plain file"):
        read_topics(str(tmp_path))
