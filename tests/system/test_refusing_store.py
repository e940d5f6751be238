"""Every command that writes, against a store that refuses one kind of request after another.

The store is named by `storage.endpoint` alone. The environment names another, which no request
may reach. Tasks run in this process.
"""

import gzip
import io
import json
import logging
import shlex
import signal
import uuid

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main
from tests.formats.answers import FORMATS
from tests.support.roots import jsonl, texts
from tests.system.object_store import ObjectStore

LABELLED = [{"id": f"{n}", "text": f"{w} {n}", "label": w} for n in range(6) for w in ("a", "b")]
ARPA = "\\data\\\nngram 1=3\n\n\\1-grams:\n-99\t<s>\n-0.5\t</s>\n-0.25\ttea\n\n\\end\\\n"
FILES = {
    "in/a.jsonl": jsonl(texts("green tea", "black tea")),
    "day.jsonl": jsonl([{"id": "new", "text": "more tea", "links": ["0"]}]),
    "ids.txt": "1\n",
    "seeds.txt": "0\n",
    "stop.txt": "black\n",
    "settings.toml": "[search]\nk1 = 1.5\n",
    "topics.tsv": "q1\ttea\n",
    "qrels.txt": "q1 0 b 1\n",
    "labelled.jsonl": jsonl(record | {"id": str(n)} for n, record in enumerate(LABELLED)),
    "model.arpa": ARPA,
    "words.vec": "2 2\ntea 1 0\ncoffee 0.6 0.8\n",
}


class Bucket:
    def __init__(self, server, small_root):
        self.server, self.name, self.local = server, uuid.uuid4().hex, small_root
        self.at, self.settings = f"s3://{self.name}", {"storage.endpoint": server.endpoint}

    def run(self, command):
        words = shlex.split(command.format(at=self.at, local=self.local))
        endpoint = f"storage.endpoint={self.server.endpoint}"
        return CliRunner().invoke(main, [*words, "--set", endpoint], catch_exceptions=False)

    def read(self, key):
        return self.server.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def open(self, key, opener=corpusmill.open):
        return opener(f"{self.at}/{key}", settings=self.settings)

    def documents(self, key):
        assert corpusmill.verify(f"{self.at}/{key}", settings=self.settings)["ok"]
        return sorted(self.open(key).view("documents")["id"].to_pylist())

    def rows(self, folder):
        found = self.server.contents(self.name)
        assert f"{folder}/_SUCCESS" in found
        parts = (content for key, content in found.items() if key.startswith(f"{folder}/part-"))
        return sum(len(pq.read_table(io.BytesIO(part))) for part in parts)


COMMANDS = {
    "build {at}/in --out {at}/new --stages ingest --config {at}/settings.toml": (
        lambda b: b.documents("new") == ["0", "1"]
    ),
    "refresh {at}/root {at}/day.jsonl --delete {at}/ids.txt": (
        lambda b: b.documents("root") == ["0", "new"]
    ),
    "refresh {at}/root --block {at}/ids.txt": lambda b: b.documents("root") == ["0"],
    "diff {local} --output {at}/d.json": lambda b: json.loads(b.read("d.json"))["removed"] == ["d"],
    "rollback {at}/root": lambda b: b.open("root").status()["restores"] == 1,
    "gc {at}/root --keep 1": lambda b: b.open("root").status()["snapshots"] == [2],
    "migrate {at}/old": lambda b: b.open("old", corpusmill.open_lm).describe()["order"] == 1,
    "export {local} matrix --output {at}/m.parquet": (
        lambda b: len(pq.read_table(io.BytesIO(b.read("m.parquet")))) > 0
    ),
    "export {local} graph --output {at}/g": (
        lambda b: all(gzip.decompress(b.read(f"g/{n}.txt.gz")) for n in ("edges", "vertices"))
    ),
    "report {local} --output {at}/r.html": lambda b: b"</html>" in b.read("r.html"),
    "sql {local} 'SELECT id FROM documents' --output {at}/q.json": (
        lambda b: len(json.loads(b.read("q.json"))) == 3
    ),
    "sql {local} 'SELECT hash(range) FROM range(3000000)' --output {at}/large.parquet": (
        lambda b: len(pq.read_table(io.BytesIO(b.read("large.parquet")))) == 3_000_000
    ),
    "batch {local} --topics {at}/topics.tsv --output {at}/run --spark": (
        lambda b: b.read("run").count(b"q1 Q0") == 2
    ),
    "eval {local} --topics {at}/topics.tsv --qrels {at}/qrels.txt --run-dir {at}/runs "
    "--plot {at}/p.svg": lambda b: (
        b"Q0" in b.read("runs/bm25.run") and b"</svg>" in b.read("p.svg")
    ),
    "lm score {local} {local} --output {at}/scored": lambda b: b.rows("scored") == 3,
    "lm import {at}/model.arpa --out {at}/lm": (
        lambda b: b.open("lm", corpusmill.open_lm).sentence("tea")["log10_prob"] == -0.75
    ),
    "import-vectors {at}/words.vec --out {at}/v": (
        lambda b: b.open("v", corpusmill.open_vectors).similarity("tea", "coffee") == 0.6
    ),
    "classify train {at}/labelled.jsonl --label label --out {at}/c "
    "--set train.solver=gradient-descent --set index.stopwords={at}/stop.txt": (
        lambda b: b.open("c", corpusmill.open_model).predict("b")["label"] == "b"
    ),
}
_SLOW = ("classify", "lm score", "refresh")


def kind_of(request):
    """S3's operations, as far as their requests differ."""
    marks = [
        name for name in ("list-type", "uploads", "uploadId", "delete") if name in request.args
    ]
    marks += [name for name in ("If-None-Match", "x-amz-copy-source") if name in request.headers]
    return " ".join([request.method, *marks])


@pytest.fixture(scope="module")
def decoy():
    with ObjectStore().running() as store:
        yield store


@pytest.fixture
def new_bucket(server, decoy, in_process, small_root, tmp_path, monkeypatch):
    log, strays = logging.getLogger("corpusmill"), []
    for name in ("handlers", "level"):  # a command sets these up for good
        monkeypatch.setattr(log, name, getattr(log, name))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(decoy, "refuses", lambda request: strays.append(request.url) or True)
    for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.setenv(name, decoy.endpoint)

    (tmp_path / "a.jsonl").write_bytes(FILES["in/a.jsonl"])
    corpusmill.build(tmp_path / "a.jsonl", tmp_path / "root", stages="ingest")
    corpusmill.refresh(tmp_path / "root", settings={"search.k1": 2})

    def make(command=""):
        bucket, files = Bucket(server, small_root), dict(FILES)
        for key, folder in (("root", tmp_path / "root"), ("old", FORMATS / "1-models" / "lm")):
            paths = folder.rglob("*.*") if f"{{at}}/{key}" in command else ()
            files |= {f"{key}/{path.relative_to(folder)}": path.read_bytes() for path in paths}
        server.put(bucket.name, files)
        return bucket

    yield make
    assert strays == []


@pytest.mark.parametrize(
    "command",
    [pytest.param(c, marks=[pytest.mark.long] if c.startswith(_SLOW) else []) for c in COMMANDS],
    ids=lambda command: "-".join(command.replace("{", "").replace("}", "").split()[:3]),
)
def test_a_command_fails_or_has_written_all_that_it_says(server, new_bucket, monkeypatch, command):
    def run(refuses):
        bucket = new_bucket(command)
        with monkeypatch.context() as patch:
            patch.setattr(server, "refuses", refuses)
            done = bucket.run(command)
        assert done.exit_code in (0, 1), done.output
        assert done.exit_code or COMMANDS[command](bucket)
        assert not done.exit_code or "error: " in done.output
        return done.exit_code

    kinds = set()
    assert run(lambda request: kinds.add(kind_of(request))) == 0
    codes = [run(lambda request, kind=kind: kind_of(request) == kind) for kind in sorted(kinds)]
    assert 1 in codes


def test_lists_of_ids_and_words_are_read_from_the_store_that_is_named(new_bucket, tmp_path):
    bucket = new_bucket()
    lists = "--set pagerank.teleport={at}/seeds.txt --set index.stopwords={at}/stop.txt"
    built = bucket.run(
        f"build {{at}}/day.jsonl {{at}}/in --out {tmp_path}/r --stages idf,pagerank {lists}"
    )
    assert built.exit_code == 0, built.output
    corpusmill.refresh(tmp_path / "r", delete=f"{bucket.at}/ids.txt")  # it remembers the store
    corpus = corpusmill.open(tmp_path / "r")
    assert (corpus.ranks(k=1)[0]["id"], corpus.match("tea")) == ("0", ["0", "new"])


@pytest.mark.parametrize(
    "command", ["build {at}/in --out {at}/new --stages ingest", "rollback {at}/root"]
)
def test_a_store_that_ignores_conditions_is_refused(server, new_bucket, monkeypatch, command):
    bucket = new_bucket(command)
    before = {key for key in server.contents(bucket.name) if "/snapshots/" in key}
    monkeypatch.setattr(server, "ignores_conditions", True)
    done = bucket.run(command)
    assert (done.exit_code, "If-None-Match" in done.output) == (1, True)
    assert {key for key in server.contents(bucket.name) if "/snapshots/" in key} == before
