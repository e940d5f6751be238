"""Finding known pages in a crawl of Debian's manuals, on the sites that no weight was fitted to."""

import pytest

from benchmarks import manuals, ranking


@pytest.mark.long
def test_links_and_structure_help(spark, tmp_path):
    root = manuals.build(tmp_path, manuals.SITES, spark)
    items = [item for item in manuals.known_items() if not manuals.SITES[item.site].is_for_tuning]
    bm25, with_prior, web = (
        ranking.mrr_by_group(items, ranking.reciprocal_ranks(root, items, *ranking.SYSTEMS[name]))
        for name in ("bm25", "bm25, pagerank", "web")
    )
    assert web["all"] >= max(0.8, bm25["all"] + 0.15)
    assert with_prior["all"] >= bm25["all"] and with_prior["home"] > bm25["home"]
