"""Build 200,000 files of one document each, beside the same documents in 8 files."""

import json
import shutil
from pathlib import Path

import corpusmill
from benchmarks.generated import WORD_BYTES, Shape, generate
from benchmarks.harness import alone, command, size_bytes
from tests.support.roots import jsonl, read_jsonl

_DOCUMENT_BYTES, _FEW_FILES, _FILES_IN_A_FOLDER, _CHANGED_FILES = 1000, 8, 100, 10
_FEW, _JSONL, _TEXT = f"{_FEW_FILES} files", ".jsonl, one folder", ".txt, nested"
_DOCUMENTS = "SELECT id, md5(text) AS text, language FROM documents ORDER BY id"


def write_inputs(work, count):
    """The folder of each side. A text file's path is its id, so all sides have such ids."""
    generated, _ = generate(work, Shape(count, _DOCUMENT_BYTES / WORD_BYTES, links_each=0))
    texts = (record["text"] for path in sorted(generated.iterdir()) for record in read_jsonl(path))
    records = [
        {"id": f"{number // _FILES_IN_A_FOLDER:05}/{number:07}.txt", "text": text}
        for number, text in enumerate(texts)
    ]
    few, lines, plain = (Path(work, name) for name in ("few", "lines", "plain"))
    few.mkdir()
    lines.mkdir()
    for part in range(_FEW_FILES):
        own = records[count * part // _FEW_FILES : count * (part + 1) // _FEW_FILES]
        (few / f"{part}.jsonl").write_bytes(jsonl(own))
    for number, record in enumerate(records):
        (lines / f"{number:07}.jsonl").write_text(json.dumps(record) + "\n")
        (plain / record["id"]).parent.mkdir(parents=True, exist_ok=True)
        (plain / record["id"]).write_text(record["text"])
    return {_FEW: few, _JSONL: lines, _TEXT: plain}


def time_refreshes(bench, work, folder, root, engine):
    bench.add(work, "nothing changed", command("refresh", root, *engine))
    for path in sorted(folder.glob("*/*.txt"))[:_CHANGED_FILES]:
        path.write_text(path.read_text() + " More.")
    before = size_bytes(root / "tables/sources", *root.rglob("*.json"))
    bench.add(work, f"{_CHANGED_FILES} files changed", command("refresh", root, *engine))
    written = size_bytes(root / "tables/sources", *root.rglob("*.json")) - before
    print(f"{work}: {written / 1e3:,.0f} kB of records and `sources` written")


def run(bench, count=200_000):
    """The ratios are to the first side. A small run does without Spark."""
    count, engine = (400, ["--no-spark"]) if bench.small else (count, [])
    folders = alone(write_inputs, bench.work, count)
    roots = {side: folder.with_name(f"{folder.name}.root") for side, folder in folders.items()}
    for title, stages in (("default stages", []), ("through idf", ["--stages", "idf"])):
        for _ in range(bench.runs):
            for side, root in roots.items():
                shutil.rmtree(root, ignore_errors=True)
                arguments = ("build", folders[side], "--out", root, *stages, *engine)
                bench.add(f"{count:,} documents, {title}", side, command(*arguments, output=root))
        expected, *others = (corpusmill.open(root).sql(_DOCUMENTS) for root in roots.values())
        assert len(expected) == count
        assert all(documents.equals(expected) for documents in others)
    time_refreshes(bench, "refresh of .txt through idf", folders[_TEXT], roots[_TEXT], engine)
