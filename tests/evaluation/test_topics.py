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
    "ntcir": '<?xml version="1.0"?>\n<!-- a <topic> each -->\n<queries>\n<query>\n<qid>1</qid>\n'
    "<content>green tea</content>\n<description>Shops.</description>\n</query>\n"
    "<query><qid>2</qid><content>café, milk &amp; sugar</content></query>\n</queries>\n",
    "ids and answers": "1\tgreen tea\t['Uji']\n2\tcafé, milk & sugar\t[]\n",
    "title above": "Tea queries\t\n\t\n1\tgreen tea\n2\tcafé, milk & sugar\n",
    "title of two cells": 'Queries, spring\n1,green tea\n2,"café, milk & sugar"\n',
    "dpr": 'green tea\t[\'Uji\', "Xi\'an"]\ncafé, milk & sugar\t["no"]\n',
    "dpr as csv": 'green tea,"[\'Uji\', \'Assam\']"\n"café, milk & sugar","[""no""]"\n',
    "answers first": "The spring tea quiz\t\n\nQuiz\t\n"
    "['Uji']\tgreen tea\teasy\n['no']\tcafé, milk & sugar\thard\n",
    "headed answers": "Question\tAnswer\ngreen tea\tUji\ncafé, milk & sugar\tno\n",
    "json answers": '// quiz\n{"question": "green tea", "text": "A passage", "answer": ["Uji"]}\n'
    '{"title": "Drinks", "question": "café, milk & sugar", "answers": {"text": ["no"]}}\n',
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


@pytest.mark.parametrize("form", ["ntcir", "web track"])
def test_descriptions_of_the_web_tracks(saved, form):
    content = FORMS[form].replace("<subtopic", "<description>Shops.</description><subtopic")
    assert read_topics(saved(content), field="title,desc")["1"] == "green tea Shops."


def test_a_question_or_an_id(saved):
    rows = "who grows tea\tfarmers\nwhy?\tto sell\n"
    with pytest.raises(InputError, match=r"line 1: 'who grows tea' may be a question.* or the id"):
        read_topics(saved(rows))
    assert read_topics(saved(f"question\tanswer\n{rows}")) == {"1": "who grows tea", "2": "why?"}
    assert read_topics(saved(f"id\tquery\n{rows}"))["why?"] == "to sell"


@pytest.mark.parametrize("mark", "\t,")
@pytest.mark.parametrize("cell", [r'"say \"tea\",' + '\n now\n"', '"say ""tea"", now"'])
def test_quotes_as_spark_and_excel_write_them(saved, mark, cell):
    assert read_topics(saved(f"1{mark}{cell}\n2{mark}b\n")) == {"1": 'say "tea", now', "2": "b"}


def test_commas_and_quotes_after_the_id_belong_to_the_query(saved):
    assert read_topics(saved('1,tea, "earl grey"\n')) == {"1": 'tea, "earl grey"'}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"5\ta\n6\tcr\xe8me\n7\tc\n", 2),
        (b"5\ta\n6 no tab\n7\tc\n", 2),
        (b"a\ncr\xe8me\nc\n", 2),
        (b'[\n{"text": "a"},\n{"text": "b},\n{"text": "c"}\n]', 3),
        (b'[\n {\n  "text": "a"\n },\n {\n  "text": b\n },\n {\n  "text": "c"\n }\n]', 5),
        (b'[{"text": "a"}, {"text": "cr\xe8me"}, {"text": "c"}]', 1),
        (b"<top><title>a<desc>\xe8</top>\n<top><title>\xe8</top>\n<top><title>c</top>", 2),
        (b".I 5\n.W\na\n.I 6\n.W\n\xe8\n.I 7\n.W\nc\n", 4),
    ],
)
def test_a_bad_topic_costs_only_itself(saved, notes, content, line):
    assert read_topics(saved(content), "position") == {"1": "a", "3": "c"}
    assert f"line {line} is left out (topic '2')" in notes.text


def test_a_broken_first_row_is_no_heading(saved):
    assert read_topics(saved("5 no tab\n6\tb\n7\tc\n"), "position") == {"2": "b", "3": "c"}
    content = "who grows tea\nwho sells tea\t['Ann']\nwho buys tea\t['Bo']\n"
    assert read_topics(saved(content)) == {"2": "who sells tea", "3": "who buys tea"}


def test_a_topic_without_its_opening_tag_is_read(saved):
    assert read_topics(saved(TREC.replace("<TOP>", ""))) == TOPICS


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
