"""Documents for filters, and what those made of them."""

from tests.support.prose import LONG_PROSE

FOOTER = "All rights reserved by the Tea Society of Leeds"


def page(id, text, **fields):
    return {"id": id, "text": text, **fields}


def dropped(corpus):
    return {row["id"]: row["rule"] for row in corpus.view("dropped").to_pylist()}


def masked(corpus):
    rows = corpus.sql("FROM masked_lines ORDER BY id, line").to_pylist()
    return [tuple(row.values()) for row in rows]


GOOD = (
    f"{LONG_PROSE['en']}\n\nChildren come on Saturdays to borrow books. Some of them stay all "
    "afternoon with a story, and forget that dinner waits at home. She never sends anyone away."
)
"""It passes every rule."""
