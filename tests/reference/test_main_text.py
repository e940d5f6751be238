"""Main text on public pages. The benchmark `extraction` holds out every site in turn."""

import pytest

from tests.support.pages import extracted
from training.main_text.held_out import held_out_texts
from training.main_text.pages import quality, read_pages

pytestmark = pytest.mark.data


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("list-dropped/in/a.html", "The impeller must never run dry"),
        ("list-dropped/in/b.html", "\n\nnutmeg\n\n"),
        ("list-dropped/in/c.html", "\n\nnutmeg\n\n"),
        ("html-lone-character/a.html", "他喜欢茶和咖啡，每天都要喝。"),
        ("html-main-text-lost/i/share.html", "The river carries grain"),
        ("html-main-text-lost/i/aside.html", "The river carries grain"),
        ("html-ruby/a.html", "東京大学に行きます。"),
    ],
)
def test_reported_pages(data, case, expected):
    path = data.parent / "cases" / case
    if not path.exists():
        pytest.skip("there are no cases beside CORPUSMILL_DATA")
    assert expected in extracted(path.read_text("utf-8")).text


def test_the_shipped_model_fits_the_features(data):
    """It has seen these pages, so this only fails if the code has changed without it."""
    pages = read_pages(data / "extraction")
    mixed, articles = quality(pages, [extracted(page.html).text for page in pages])
    assert mixed > 0.89 and articles > 0.96


def test_one_fold_of_sites_that_are_held_out(data):
    """A fifth of the pages gives a rough figure, so the bounds are loose."""
    pages = read_pages(data / "extraction")
    mixed, articles = quality(*held_out_texts(pages, [0]))
    assert mixed > 0.85 and articles > 0.93
