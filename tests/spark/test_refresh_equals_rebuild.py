"""Random histories of adding, changing, deleting and compacting, against fresh builds."""

import random

import pytest

import corpusmill
from tests.roots import ALL_TABLES, Decoded, assert_same, build_records, jsonl, write_files

WORDS = "the a cat cats dog dogs ran runs fish tea green sun moon one on café 北 京".split()  # noqa: SIM905
IDS = [f"d{number}" for number in range(40)]
SETTINGS = {"cooccurrence.min_count": 2, "hits.iterations": 5, "refresh.max_shrink": 1}
WARM_START_BOUND = 2 * 0.85 / (1 - 0.85) * 1e-9


class History:
    """What should survive, worked out the obvious way."""

    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.files = {}  # name -> [(generation, record)]
        self.deleted = set()
        self.generation = 0

    def record(self, id):
        text = " ".join(
            self.random.choices([*WORDS, ".", f"rare{self.random.randrange(99)}"], k=25)
        )
        links = self.random.sample([*IDS, "outside"], self.random.randrange(4))
        return {"id": id, "title": self.random.choice(WORDS), "text": text, "links": links}

    def write(self, name, kept, count):
        new = [(self.generation, self.record(id)) for id in self.random.choices(IDS, k=count)]
        self.files[name] = [*new[: count // 2], *kept, *new[count // 2 :]]
        write_files(self.folder / "input", {name: jsonl(r for _, r in self.files[name])})

    def step(self):
        """Changes the files, and returns the arguments of the refresh that follows."""
        self.generation += 1
        chance, options = self.random.random, {"compact": self.random.random() < 0.25}
        if chance() < 0.5:
            name = self.random.choice(sorted(self.files))
            self.write(name, [row for row in self.files[name] if chance() < 0.9], 1)
        if chance() < 0.25 and len(self.files) > 2:
            name = self.random.choice(sorted(self.files))
            (self.folder / "input" / name).unlink()
            del self.files[name]
            options["prune"] = True
        self.write(f"{self.random.randrange(10**6):06}.jsonl", [], self.random.randint(1, 3))
        if chance() < 0.6:
            ids = self.random.sample(IDS, 2)
            self.deleted |= {
                r["text"] for rows in self.files.values() for _, r in rows if r["id"] in ids
            }
            options["delete"] = write_files(self.folder, {"ids.txt": "\n".join(ids)}) / "ids.txt"
        return options

    def survivors(self):
        versions = sorted(
            (generation, name, position, record)
            for name, rows in self.files.items()
            for position, (generation, record) in enumerate(rows)
            if record["text"] not in self.deleted
        )
        return {record["id"]: record for *_, record in versions}


@pytest.mark.parametrize(
    ("seed", "steps", "task_memory"),
    [
        (1, 5, "64KB"),
        *(
            pytest.param(s, 12, "64KB" if s % 2 else "256MB", marks=pytest.mark.long)
            for s in (2, 3, 4)
        ),
    ],
)
def test_every_refresh_equals_a_fresh_build(spark, tmp_path, seed, steps, task_memory):
    history, root = History(seed, tmp_path), tmp_path / "root"
    for name in "abcd":
        history.write(f"{name}.jsonl", [], 35)
    settings = SETTINGS | {"spark.task_memory": task_memory}
    corpusmill.build(tmp_path / "input", root, settings=settings, spark=spark)
    for step in range(steps):
        before, options = history.survivors(), history.step()
        result, now = corpusmill.refresh(root, spark=spark, **options), history.survivors()

        same = sum(before.get(id) == record for id, record in now.items())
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

        assert not corpusmill.refresh(root, spark=object(), **options)["published"], "a replay"
        corpusmill.gc(root, keep=1)
        assert corpusmill.verify(root)["problems"] == []
    assert corpusmill.verify(root, rebuild=True, spark=spark)["problems"] == []
