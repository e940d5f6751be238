import pytest

from corpusmill.engine.relation import Source, _batched


def rows_of_tasks(rows, slots):
    return [[s.rows for s in batch] for batch in _batched([Source(list, n) for n in rows], slots)]


def test_small_sources_share_tasks_as_large_as_the_largest():
    rows = [29_000, 4_000] * 30 + [360_000, 160_000] * 20
    tasks = rows_of_tasks(rows, slots=2)
    assert sorted(n for task in tasks for n in task) == sorted(rows)
    assert all(300_000 < sum(task) < 400_000 for task in tasks)


@pytest.mark.parametrize("rows", [[], [0], [0] * 9, [10**7, 1, 0, 0, 5]])
def test_every_slot_has_a_task_and_no_task_is_empty(rows):
    tasks = rows_of_tasks(rows, slots=4)
    assert len(tasks) == min(4, len(rows)) and all(tasks)
