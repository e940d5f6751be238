import random

from corpusmill.ingest.web.urls import normal_url, plain_url

STARTS = ["", "/", "/", "http://a.org", "https://b-c.d.com/", "http://", "http://xn--a.org/", "//"]
PIECES = [*"///ab-_.?=&%:,(~A1 é#\\", "..", "%2e", ".org", ".0x", ":80", "xn--"]


def test_the_short_cut_equals_the_library():
    draw, taken = random.Random(1), 0
    for _ in range(30_000):
        reference = draw.choice(STARTS) + "".join(draw.choices(PIECES, k=draw.randrange(7)))
        if quick := plain_url(reference, "https://me@example.org:8443"):
            taken += 1
            assert quick == normal_url(reference, "https://me@example.org:8443/a/b?c"), reference
    assert taken > 3000
