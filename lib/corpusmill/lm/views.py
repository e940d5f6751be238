"""The views of n-gram counts and of the language model, with words in place of ids."""

from corpusmill.lm.markers import MARKERS
from corpusmill.lm.settings import MAX_ORDER
from corpusmill.pipeline.views import View


def _of_each_order(stage: str, vocabulary: str, *columns: str) -> list[View]:
    """The tables of both stages are named after them."""
    markers = " ".join(f"WHEN {id} THEN '{marker}'" for id, marker in MARKERS.items())
    description = ", ".join(["`w1` and so on", *(f"`{column}`" for column in columns)])
    views = []
    for order in range(1, MAX_ORDER + 1):
        name, places = f"{stage}_{order}", range(1, order + 1)
        shown = [f"CASE t.w{n} {markers} ELSE v{n}.word END AS w{n}" for n in places]
        shown += [f"t.{column}" for column in columns]
        joins = " ".join(f"LEFT JOIN {{{vocabulary}}} v{n} ON v{n}.id = t.w{n}" for n in places)
        sql = f"SELECT {', '.join(shown)} FROM {{{name}}} t {joins}"
        views.append(View(name, description, sql, stage))
    return views


VIEWS = (
    *_of_each_order("ngrams", "vocabulary", "count", "score"),
    *_of_each_order("lm", "lm_vocabulary", "log10_prob", "log10_backoff"),
)
