import pytest

from corpusmill.store.manifest import Manifest, Output, find_manifest, reuse_part


def test_the_first_commit_of_a_recipe_wins(storage):
    first = Manifest("idf", {"a": 1, "b": 2}, Output([], {"attempt": 1}), 0.5)
    second = Manifest("idf", {"b": 2, "a": 1}, Output([], {"attempt": 2}), 0.5)
    assert first.commit(storage) == second.commit(storage) == first
    assert find_manifest(storage, "idf", second.cache_key) == first
    assert find_manifest(storage, "idf", {"a": 1, "b": 3}) is None


def test_a_part_is_made_until_one_attempt_succeeds(storage):
    def failing():
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        reuse_part(storage, "index", {}, failing)
    made = Output([], {"rows": 3})
    assert reuse_part(storage, "index", {}, lambda: made) == made
    assert reuse_part(storage, "index", {}, failing) == made
