import re

from tests.curation.pages import FOOTER, GOOD, page


def test_each_rule_has_its_count_examples_and_histogram(root, tmp_path):
    pages = [page(f"good{n}", f"{GOOD}\n{FOOTER}", stars=n) for n in range(3)]
    pages.append(page("<b>short", "Tea <script>alert(1)</script>"))
    filters = {"rules": "gopher", "where": "stars > 0", "repeated_lines": 3}
    filters |= {f"gopher_max_top_{n}gram": "off" for n in (2, 3, 4)}
    pages[1]["text"] += "\nOwn line"
    root.build({"a.jsonl": pages}, settings={"filters": filters})
    root.open().report(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text("utf-8")
    cards = dict(re.findall(r"(?s)<h3>(.*?)</h3>(.*?)</article>", html))
    assert "<script>" not in html
    assert "&lt;b&gt;short" in cards["gopher_min_words"]
    assert "A histogram of words" in cards["gopher_min_words"]
    assert "stars=0" in cards["where"] and "A histogram of stars" in cards["where"]
    assert FOOTER in cards["repeated_lines"] and "A histogram of" in cards["repeated_lines"]
    assert re.findall(r"<bdi>(\w+)</bdi>", cards["Documents by rule"])[:2] == ["kept", "2"]
