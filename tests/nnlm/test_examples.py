"""What the network is trained on, and for how long."""

from collections import Counter

import numpy as np
import pytest

import corpusmill
from corpusmill.nnlm.stages import examples as examples_module
from corpusmill.nnlm.stages import nnlm, schedule
from corpusmill.nnlm.stages.examples import is_held_out
from tests.nnlm.samples import build
from tests.support.roots import texts


class Stopped(Exception):
    pass


@pytest.fixture
def planned(in_process, monkeypatch, tmp_path):
    """Builds up to the training, and gives `look` its schedule and the id of each rank."""

    def planned(look, **sections):
        def fit(architecture, schedule, ranked, *_):
            look(schedule, ranked.ids.read())
            raise Stopped

        monkeypatch.setattr(nnlm, "find_spec", lambda name: name)
        monkeypatch.setattr(nnlm, "require_room", lambda *_: None)
        monkeypatch.setattr(nnlm, "_fit", fit)
        with pytest.raises(Stopped):
            build(tmp_path, **sections)

    return planned


@pytest.mark.parametrize("task_memory", ["64KB", "256MB"])
def test_an_epoch_has_each_token_of_lm_once_unless_it_is_held_out(
    planned, monkeypatch, tmp_path, task_memory
):
    monkeypatch.setattr(examples_module, "_GROUP_ROWS", 50)
    monkeypatch.setattr(examples_module, "_SHUFFLED_ROWS", 200)
    monkeypatch.setattr(schedule, "_STEPS_IN_A_ROUND", 10)
    given = {
        "lm": {"min_counts": [2]},
        "filters": {"where": "id <> '7'"},
        "spark": {"task_memory": task_memory},
    }
    build(tmp_path, stages="lm", settings=given)
    words = corpusmill.open(tmp_path / "root").table("lm_vocabulary")["word"].to_pylist()
    kept = corpusmill.open(tmp_path / "root").view("documents")["text"].to_pylist()
    expected = Counter()
    for line in "\n".join(kept).splitlines():
        ids = [-1] * 3 + [words.index(w) if w in words else -3 for w in line.split()] + [-1]
        expected.update(
            (c, b, a, d) for a, b, c, d in zip(*(ids[n:] for n in range(4)), strict=False)
        )
    assert any(-3 in example for example in expected) and len(kept) == 39

    def look(plan, ids):
        rounds = plan.rounds_in_an_epoch
        assert rounds > 1
        epochs = [
            [batch for round in range(first, first + rounds) for batch in plan.batches(round)]
            for first in (0, rounds)
        ]
        for batches in epochs:
            assert max(map(len, batches)) <= 64
            seen = np.vstack([*batches, *plan.examples.heldout_batches(64)])
            assert Counter(map(tuple, ids[seen].tolist())) == expected
        assert not np.array_equal(*map(np.vstack, epochs))

    planned(look, settings=given)


def test_masked_lines_are_left_out(planned):
    records = texts(*(f"a{n} b{n}\nthe same footer of every page\nc{n}" for n in range(20)))

    def look(plan, ids):
        seen = ids[np.vstack([*plan.batches(0), *plan.examples.heldout_batches(64)])]
        assert sorted(seen[:, -1]) == [*[-1] * 40, *range(60)]

    planned(look, records=records, filters={"repeated_lines": 3})


@pytest.mark.parametrize(
    ("total", "least", "most"),
    [(2, 1, 1), (31, 1, 1), (700, 20, 24), (200_000, 6000, 6500), (10**7, 60_000, 70_000)],
)
def test_a_little_text_is_held_out_at_any_size(total, least, most):
    held_out = np.flatnonzero(is_held_out(np.arange(total), total))
    assert least <= len(held_out) <= most
    assert total < 100 or (held_out[0] < total / 10 and held_out[-1] > 0.9 * total)


def test_training_ends_when_two_epochs_gain_under_a_hundredth(planned):
    def look(plan, _):
        assert not plan.is_over([100, 120])
        assert plan.is_over([100, 120, 99.5])
        assert not plan.is_over([100, 120, 98.5, 200])
        assert plan.is_over([100, 90, 80, 70, 60])

    planned(look, nnlm={"epochs": 5})
