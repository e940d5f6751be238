from corpusmill.corpus.document import Link
from corpusmill.ingest.link_columns import LinkColumns

LINKS = [Link("a", "", "to a"), Link("b", "http://x.example/b"), Link("a")]


def test_columns_read_as_the_list_of_their_links():
    columns = LinkColumns.of(LINKS)
    assert list(columns.targets) == ["a", "b", "a"]
    assert (len(columns), list(columns), list(columns[1:])) == (3, LINKS, LINKS[1:])
    assert columns[-2].fallback == "http://x.example/b"
    assert LinkColumns.of(columns) is columns


def test_no_links():
    assert list(LinkColumns.of([])) == []
