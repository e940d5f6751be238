"""A root that a test builds from a few records, and then changes."""

import corpusmill
from tests.support.roots import jsonl, write_files


class Root:
    """A root and its input folder. Files are given as lists of records, or as their content."""

    def __init__(self, folder):
        self.folder, self.input, self.path = folder, folder / "input", folder / "root"

    def write(self, files):
        contents = {name: jsonl(c) if isinstance(c, list) else c for name, c in dict(files).items()}
        write_files(self.input, contents)

    def build(self, files=(), stages="ingest", **options):
        self.write(files)
        return corpusmill.build(self.input, self.path, stages=stages, **self._with_lists(options))

    def refresh(self, files=(), delete=None, **options):
        self.write(files)
        return corpusmill.refresh(self.path, **self._with_lists(options | {"delete": delete}))

    def _with_lists(self, options):
        """A list of ids is given as its content, or as its lines."""
        for name in {"delete", "block", "unblock"} & options.keys():
            if lines := options.pop(name):
                content = "\n".join(lines) if isinstance(lines, list) else lines
                options[name] = write_files(self.folder, {f"{name}.txt": content}) / f"{name}.txt"
        return options

    def open(self):
        return corpusmill.open(self.path)

    def texts(self):
        rows = self.open().view("documents").to_pylist()
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row["text"] for row in rows}
