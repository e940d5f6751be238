"""Random histories of a root, and what should survive them, worked out the obvious way."""

import random
from collections import defaultdict
from dataclasses import dataclass

import corpusmill
from tests.support.roots import jsonl, write_files

WORDS = "the a cat cats dog dogs ran runs fish tea green sun moon one on café 北 京".split()  # noqa: SIM905
IDS = [f"d{number}" for number in range(40)]
GUARDS_OFF = {"refresh.max_shrink": 1, "input.max_rejected": 1}
_CHOICES = {
    "input.text_field": ("text", "summary"),
    "input.title_field": ("title", "author"),
    "input.max_nesting": (800, 700),
    "input.same_id": ("reject", "later"),
    "input.columns": ("", "author"),
}


@dataclass(eq=False)
class Record:
    """It is the same record for as long as it stays in its file, however that is read."""

    fields: dict
    generation: int
    deleted: bool = False


class History:
    def __init__(self, seed, folder):
        self.random, self.folder, self.root = random.Random(seed), folder, folder / "root"
        self.settings = {key: values[0] for key, values in _CHOICES.items()}
        self.on_disk, self.set_aside = {}, {}  # name -> [Record]
        self.in_root = {}  # name -> ([Record], the settings under which it was read)
        self.generation = 0
        (folder / "aside").mkdir()

    def start(self, spark, stages=None, settings=()):
        for name in "abcd":
            self._write(f"{name}.jsonl", self._records(35))
        settings = self.settings | GUARDS_OFF | dict(settings)
        corpusmill.build(
            self.folder / "input", self.root, stages=stages, settings=settings, spark=spark
        )
        self._read()

    def step(self):
        """Changes files and settings. Returns a function that brings the root up to date."""
        self.generation += 1
        chance, before = self.random.random, dict(self.settings)
        if chance() < 0.25 and len(self.on_disk) > 2:
            self._move(self.random.choice(sorted(self.on_disk)), "input", "aside")
        elif chance() < 0.3 and self.set_aside:
            self._move(self.random.choice(sorted(self.set_aside)), "aside", "input")
        options = {} if chance() < 0.35 else self._refresh_options()
        if chance() < 0.5:
            key = self.random.choice(sorted(_CHOICES))
            if key != "input.columns" or not self.in_root.keys() - self.on_disk.keys():
                self.settings[key] = next(v for v in _CHOICES[key] if v != before[key])
        if chance() < 0.6:
            self._rewrite(self.random.choice(sorted(self.on_disk)))
        self._write(f"{self.random.randrange(10**6):06}.jsonl", self._records(3))
        self._read()
        if "delete" in options:
            ids = options["delete"].read_text().split()
            for record in self._every_record():
                record.deleted |= record.fields["id"] in ids
        if options.get("prune"):
            for name in self.in_root.keys() - self.on_disk.keys():
                del self.in_root[name], self.set_aside[name]

        def run(spark, stages=None):
            given = {"settings": self.settings, "stages": stages, "spark": spark}
            if options:
                return corpusmill.refresh(self.root, **given, **options)
            return corpusmill.build(out=self.root, **given)

        return run

    def survivors(self):
        """By id, as records that a fresh build with default settings would read alike."""
        versions = sorted(self._versions(), key=lambda version: version[:3])
        return {read["id"]: read for *_, read in versions}

    def collisions(self):
        """The file and line of each record that another of its run has taken the id of."""
        together = defaultdict(list)
        for generation, name, line, read in self._versions():
            together[read["id"], generation].append((name, line))
        rejecting = self.settings["input.same_id"] == "reject"
        return {place for places in together.values() for place in sorted(places)[:-1] if rejecting}

    def _every_record(self):
        return [record for records, _ in self.in_root.values() for record in records]

    def _versions(self):
        for name, (records, settings) in self.in_root.items():
            for line, record in enumerate(records, 1):
                if not record.deleted:
                    fields = record.fields
                    read = {
                        "id": fields["id"],
                        "title": fields[settings["input.title_field"]],
                        "text": fields[settings["input.text_field"]],
                        "links": fields["links"],
                    }
                    yield record.generation, name, line, read

    def _read(self):
        self.in_root |= {name: (rs, dict(self.settings)) for name, rs in self.on_disk.items()}

    def _refresh_options(self):
        chance = self.random.random
        options = {"compact": chance() < 0.25, "prune": chance() < 0.25}
        if chance() < 0.7:
            ids = {"ids.txt": "\n".join(self.random.sample(IDS, 2))}
            options["delete"] = write_files(self.folder, ids) / "ids.txt"
        return options

    def _prose(self, count=25):
        words = [*WORDS, ".", f"rare{self.random.randrange(99)}"]
        return " ".join(self.random.choices(words, k=count))

    def _records(self, count):
        def fields(id):
            links = self.random.sample([*IDS, "outside"], self.random.randrange(4))
            title, author = self.random.sample(WORDS, 2)
            texts = {"text": self._prose(), "summary": self._prose()}
            return {"id": id, "title": title, "author": author, "links": links, **texts}

        return [Record(fields(id), self.generation) for id in self.random.choices(IDS, k=count)]

    def _rewrite(self, name):
        """Under another text field, only their order tells the records of an id apart."""
        records, read_with = self.in_root[name]
        if read_with["input.text_field"] == self.settings["input.text_field"]:
            records = self._records(1) + [r for r in records if self.random.random() < 0.9]
        self._write(name, records + self._records(1))

    def _write(self, name, records):
        self.on_disk[name] = records
        write_files(self.folder / "input", {name: jsonl(record.fields for record in records)})

    def _move(self, name, source, target):
        places = {"input": self.on_disk, "aside": self.set_aside}
        places[target][name] = places[source].pop(name)
        (self.folder / source / name).rename(self.folder / target / name)


class FilteredHistory(History):
    """Its texts have lines, some of which many share, and each step changes filters too."""

    def __init__(self, seed, folder):
        super().__init__(seed, folder)
        self._items = folder / "items.jsonl"
        self._items.write_bytes(jsonl({"text": History._prose(self, 9)} for _ in range(60)))
        self._choices = {
            "filters.rules": ("c4", "gopher,c4,fineweb", "fineweb", None),
            "filters.repeated_lines": (4, 2, 9, None),
            "filters.where": ("id NOT LIKE '%7'", "words > 22 OR title = 'tea'", None),
            "filters.exclude_overlap": (str(self._items), None),
            "filters.gopher_min_words": (20, 26),
            "filters.c4_min_sentences": (1, 3),
        }
        self.settings |= {key: values[0] for key, values in self._choices.items()}
        self.settings |= {"filters.overlap_words": 4, "filters.c4_closing_punctuation": False}
        lenient = ("top_2gram", "top_3gram", "top_4gram")
        self.settings |= {f"filters.gopher_max_{signal}": 0.5 for signal in lenient}
        self.settings |= {"filters.gopher_min_stop_words": 1, "filters.gopher_min_word_length": 2}

    @property
    def filters(self):
        return {key: value for key, value in self.settings.items() if key.startswith("filters.")}

    def step(self):
        for key in self.random.sample(sorted(self._choices), self.random.randrange(3)):
            self.settings[key] = self.random.choice(self._choices[key])
        return super().step()

    def _prose(self, count=25):
        shared = [f"footer {number} on the cat" for number in range(8)]
        lines = [History._prose(self, count // 3) + " ." for _ in range(3)]
        lines += self.random.sample([*shared, "two words", "", "* * *"], 2)
        self.random.shuffle(lines)
        return "\n".join(lines)
