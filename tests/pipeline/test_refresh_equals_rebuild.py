"""Random histories of files, settings and deletions, against fresh builds."""

import pytest

import corpusmill
from tests.support.histories import FilteredHistory, History
from tests.support.roots import (
    ALL_TABLES,
    INDEX_TABLES,
    WORD_TABLES,
    Decoded,
    assert_same,
    build_records,
)
from tests.support.small_units import small_units

SETTINGS = {"cooccurrence.min_count": 2, "hits.iterations": 5}
WARM_START_BOUND = 2 * 0.85 / (1 - 0.85) * 1e-9


@pytest.mark.parametrize(
    ("seed", "steps", "task_memory"),
    [
        (1, 3, "64KB"),
        *(
            pytest.param(s, 12, "64KB" if s % 2 else "256MB", marks=pytest.mark.long)
            for s in (2, 3, 4)
        ),
    ],
)
@small_units()
def test_every_refresh_equals_a_fresh_build(spark, tmp_path, seed, steps, task_memory):
    history, root = History(seed, tmp_path), tmp_path / "root"
    history.start(spark, settings=SETTINGS | {"spark.task_memory": task_memory})
    for step in range(steps):
        before, columns = history.survivors(), history.settings["input.columns"]
        run = history.step()
        result, now = run(spark), history.survivors()

        same = sum(before.get(id) == record for id, record in now.items())
        if columns != history.settings["input.columns"]:
            same = 0  # every document has gained or lost a field
        added, deleted = len(now.keys() - before), len(before.keys() - now)
        changes = {"added": added, "replaced": len(now) - added - same, "deleted": deleted}
        assert result["changes"] == changes | {"unchanged": same}

        refreshed = corpusmill.open(root)
        fresh = build_records(spark, tmp_path / str(step), now.values(), settings=SETTINGS)
        ours, theirs = Decoded(refreshed), Decoded(fresh)
        assert_same(ours, theirs, set(ALL_TABLES) - {"pagerank"})
        assert ours.pagerank.keys() == theirs.pagerank.keys()
        distance = sum(abs(rank - theirs.pagerank[id]) for id, rank in ours.pagerank.items())
        assert distance <= WARM_START_BOUND
        for query in ("cats moon", "北京", "rare7 rare8 tea"):
            assert refreshed.search(query, 50) == fresh.search(query, 50)

        assert not run(object())["published"], "a replay"
        corpusmill.gc(root, keep=1)
        assert corpusmill.verify(root)["problems"] == []
    assert corpusmill.verify(root, rebuild=True, spark=spark)["problems"] == []


def hidden(corpus):
    queries = ("FROM dropped ORDER BY id", "FROM masked_lines ORDER BY id, line")
    return [corpus.sql(query).to_pylist() for query in queries]


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(6, 4), *(pytest.param(seed, 12, marks=pytest.mark.long) for seed in range(2, 10))],
)
@small_units()
def test_so_it_does_with_filters_set_and_changed(executor, tmp_path, seed, steps):
    history, root = FilteredHistory(seed, tmp_path), tmp_path / "root"
    history.start(executor, settings=SETTINGS | {"spark.task_memory": "64KB"})
    tables, rules = [*INDEX_TABLES, *WORD_TABLES], set()

    def fresh(name, settings):
        records = history.survivors().values()
        return build_records(executor, tmp_path / name, records, settings=SETTINGS | settings)

    for step in range(steps):
        run = history.step()
        run(executor)
        refreshed, rebuilt = corpusmill.open(root), fresh(str(step), history.filters)
        assert_same(Decoded(refreshed), Decoded(rebuilt), [*tables, "edges"])
        assert hidden(refreshed) == hidden(rebuilt)
        assert refreshed.search("cats moon", 50) == rebuilt.search("cats moon", 50)
        rules |= {row["rule"] for rows in hidden(refreshed) for row in rows}
        assert not run(object())["published"], "a replay"
        corpusmill.gc(root, keep=1)
        assert corpusmill.verify(root)["problems"] == []
    assert len(rules) > 3, "the filters should have had work to do"
    assert corpusmill.verify(root, rebuild=True, spark=executor)["problems"] == []

    corpusmill.refresh(root, settings=dict.fromkeys(history.filters), spark=executor)
    assert_same(Decoded(corpusmill.open(root)), Decoded(fresh("unfiltered", {})), tables)
    assert hidden(corpusmill.open(root)) == [[], []]
