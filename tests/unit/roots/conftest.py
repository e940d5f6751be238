import pytest

import corpusmill
from tests.roots import jsonl, write_files


class Root:
    """A root and its input folder. Files are given as lists of records, or as their content."""

    def __init__(self, folder):
        self.folder, self.input, self.path = folder, folder / "input", folder / "root"

    def write(self, files):
        contents = {name: jsonl(c) if isinstance(c, list) else c for name, c in dict(files).items()}
        write_files(self.input, contents)

    def build(self, files=(), stages="ingest", **options):
        self.write(files)
        return corpusmill.build(self.input, self.path, stages=stages, **options)

    def refresh(self, files=(), delete=None, **options):
        self.write(files)
        if delete:
            options["delete"] = write_files(self.folder, {"ids.txt": delete}) / "ids.txt"
        return corpusmill.refresh(self.path, **options)

    def open(self):
        return corpusmill.open(self.path)

    def texts(self):
        rows = self.open().view("documents").to_pylist()
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row["text"] for row in rows}


@pytest.fixture
def root(in_process, tmp_path):
    return Root(tmp_path)
