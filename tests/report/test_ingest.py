import re

from tests.support.prose import PROSE


def test_the_shares_of_the_languages_add_up(root, tmp_path):
    texts = [*PROSE.values(), *[PROSE["ru"]] * 3, "ok", "12"]
    root.build({"a.jsonl": [{"id": n, "text": text} for n, text in enumerate(texts)]})
    root.open().report(tmp_path / "report.html")
    table = (tmp_path / "report.html").read_text().partition(">Share<")[2].partition("</table>")[0]
    rows = [re.findall(r"<bdi>(.*?)</bdi>", row) for row in table.split("<tr")[1:]]
    assert rows[0] == ["ru", "4", "20.0%"]
    assert rows[-2:] == [["5 more", "5", "25.0%"], ["unknown", "2", "10.0%"]]
    assert sum(int(row[1]) for row in rows) == len(texts)
