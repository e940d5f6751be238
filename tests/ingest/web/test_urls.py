import random
import string
from itertools import product

import pytest

from corpusmill.ingest.web.urls import normal_url, normal_urls, plain_url

STARTS = ["", "/", "/", "http://a.org", "https://b-c.d.com/", "http://", "http://xn--a.org/", "//"]
PARTS = [*"///ab-_.?=&%:,(~A1 é#\\", "..", "%2e", ".org", ".0x", ":80", "xn--"]


def test_the_short_cut_equals_the_library():
    draw, taken = random.Random(1), 0
    for _ in range(30_000):
        reference = draw.choice(STARTS) + "".join(draw.choices(PARTS, k=draw.randrange(7)))
        if quick := plain_url(reference, "https://me@example.org:8443"):
            taken += 1
            assert quick == normal_url(reference, "https://me@example.org:8443/a/b?c"), reference
    assert taken > 3000


@pytest.mark.parametrize(
    "base",
    [
        *("https://me@example.org:8443/a/b/c?d/e", "http://a.example/", "ftp://a.example/%/%7B//"),
        *("https://a.example/b/c/d.html?e=f", "http://a.example/b/c/"),
    ],
)
def test_many_references_resolve_as_each_does(base):
    draw, starts = random.Random(1), ["", "../", "./../", "../../../", "a", "../a.html", *STARTS]
    references = [
        draw.choice(starts) + "".join(draw.choices(PARTS, k=draw.randrange(5)))
        for _ in range(20_000)
    ]
    assert list(normal_urls(references, base)) == [normal_url(each, base) for each in references]


def test_every_escape_has_one_spelling():
    unreserved = string.ascii_letters + string.digits + "-._~"
    for first, second in product(string.hexdigits, repeat=2):
        character = chr(int(first + second, 16))
        expected = character if character in unreserved else f"%{first}{second}".upper()
        assert normal_url(f"http://a.example/x%{first}{second}") == f"http://a.example/x{expected}"
