import pytest

from corpusmill.ingest.web.robots import read_robots


@pytest.mark.parametrize(
    ("value", "noindex"),
    [
        ("NOINDEX,FOLLOW", True),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST, noindex", True),
        ("max-image-preview:none", False),
        ("otherbot: noindex", False),
        ("index, noimageindex", False),
    ],
)
def test_robots_rules(value, noindex):
    assert read_robots([value]).noindex == noindex
