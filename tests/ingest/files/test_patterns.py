import glob
import os

import pytest
from pyarrow import fs

from corpusmill.ingest.files.patterns import find_files

NAMES = ("a.txt", "b.md", "x/a.txt", "x/x/b.txt", "x/y/z/a.txt", "y/a.txt/c.md", "y/x/a.txt")
PATTERNS = ("*", "**", "*/*.txt", "**/a.txt", "x/**", "*/**/x/*", "**/x/**/*.txt", "*/a.txt/**")


@pytest.mark.parametrize("threads", [0, 3])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_finds_what_glob_does_with_all_in_its_folders(write, tmp_path, pattern, threads):
    for name in NAMES:
        write(name, "text")
    found, seen = find_files(fs.LocalFileSystem(), str(tmp_path), pattern.split("/"), threads)
    below = f"{tmp_path}/{pattern}", f"{tmp_path}/{pattern}/**"
    paths = [path for each in below for path in glob.glob(each, recursive=True)]
    expected = set(filter(os.path.isfile, paths))
    assert expected
    assert found.keys() == expected <= set(seen)
