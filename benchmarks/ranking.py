"""Known-item search in a crawl of Debian's manuals: what each part of `web` adds, and its time."""

import gc
from functools import partial
from pathlib import Path
from statistics import mean, median

import corpusmill
from benchmarks import manuals
from benchmarks.harness import taking_turns
from corpusmill.search.web.model import FIELD_WEIGHTS

DEPTH = 100
BONUSES = ("nearness", "prior_weight", "entry_page", "same_language")
_PARTS = (*FIELD_WEIGHTS, *BONUSES)
KINDS = ("name", "topic", "home", "sentence")


def web_with(*parts):
    """The options and settings of `web` with only these fields and bonuses."""
    fields = {name: weight for name, weight in FIELD_WEIGHTS.items() if name in parts}
    off = {*BONUSES}.difference(parts)
    return {"model": "web", "fields": fields}, dict.fromkeys(off, 0)


SYSTEMS = {
    "bm25": ({}, {}),
    "bm25, pagerank": ({"prior": "pagerank"}, {}),
    "bm25, in-degree": ({"prior": "in-degree"}, {}),
    "web": ({"model": "web"}, {}),
    "web, body and title": web_with("body", "title"),
    **{f"  + {_PARTS[end]}": web_with(*_PARTS[: end + 1]) for end in range(2, len(_PARTS))},
    **{f"web without {part}": web_with(*{*_PARTS} - {part}) for part in _PARTS[1:]},
}


def reciprocal_ranks(root, items, options, settings):
    corpus = corpusmill.open(root, settings={"search": settings})
    ranks = []
    for item, right in zip(items, manuals.right_answers(corpus, items), strict=True):
        hits = corpus.search(item.query, DEPTH, **options)
        ranks.append(next((1 / n for n, hit in enumerate(hits, 1) if hit["id"] in right), 0))
    return ranks


def mrr_by_group(items, ranks):
    groups = {"all": ranks}
    for item, rank in zip(items, ranks, strict=True):
        for name in (item.kind, "English" if item.language == "en" else "other", item.site):
            groups.setdefault(name, []).append(rank)
    return {name: mean(own) for name, own in groups.items()}


def print_quality(root, items, systems):
    columns = ["all", *KINDS, "English", "other", *sorted({item.site for item in items})]
    print(f"{f'MRR, {len(items)} queries':26}", *(f"{name:>10}" for name in columns))
    for name, (options, settings) in systems.items():
        found = mrr_by_group(items, reciprocal_ranks(root, items, options, settings))
        print(f"{name:26}", *(f"{found.get(column, 0):10.3f}" for column in columns), flush=True)


def print_latency(root, queries):
    """Each system has an index of its own, so that none reads what another has decoded."""
    systems = {"bm25": {}, "web": {"model": "web"}, "bm25, rm3": {"rm3": True}}
    searches = {
        name: partial(corpusmill.open(root).search, **options) for name, options in systems.items()
    }
    gc.freeze()
    seconds, half = taking_turns(searches, queries), len(queries) // 2
    for title, some in (("all", slice(None)), ("first", slice(half)), ("last", slice(half, None))):
        medians = {name: median(each[some]) for name, each in seconds.items()}
        for name, middle in medians.items():
            figures = f"median {middle * 1e3:.2f} ms, {middle / medians['bm25']:.2f} times"
            print(f"{title} {len(queries[some]):,} queries, {name}: {figures}")


def run(bench):
    work = Path(bench.work)
    sites = ["python"] if bench.small else list(manuals.SITES)
    root = manuals.build(work, sites)
    items = [item for item in manuals.known_items() if item.site in sites]
    items = items[::10] if bench.small else items
    for is_for_tuning in (True, False):
        if some := [
            item for item in items if manuals.SITES[item.site].is_for_tuning == is_for_tuning
        ]:
            print_quality(root, some, SYSTEMS)
    print_latency(root, manuals.shuffled([item.query for item in items]))
