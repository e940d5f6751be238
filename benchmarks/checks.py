"""What checking every read costs: the same builds and queries, with the checks and without.

Tasks run in this process, where the checks can be taken out. So neither Spark's start nor that of
Python dilutes the share.
"""

import random
import shutil
import time
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from statistics import median
from unittest.mock import patch

import corpusmill
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.store import checksums, reader
from tests.support.roots import read_jsonl


def _whole_only(self, data):
    """A file's own checksum names it in recipes, so it is no part of the cost."""
    self._whole.update(memoryview(data))
    self.size_bytes += len(data)


def _open_unchecked(storage, file, _):
    return storage.open(file.path)


@contextmanager
def unchecked():
    with ExitStack() as stack:
        stack.enter_context(patch.object(reader, "open_checked", _open_unchecked))
        stack.enter_context(patch.object(checksums.Checksums, "update", _whole_only))
        stack.enter_context(patch("corpusmill.store.writer.write_block_list"))
        yield


SIDES = {"checked": nullcontext, "unchecked": unchecked}


def in_turns(title, work, items):
    """Each item is done by both sides, of which each goes first half of the time."""
    seconds = {side: [] for side in SIDES}
    for number, item in enumerate(items):
        for side in sorted(SIDES, reverse=number % 2 == 1):
            with SIDES[side]():
                started = time.perf_counter()
                work(side, item)
                seconds[side].append(time.perf_counter() - started)
    ratios = [own / bare for own, bare in zip(*seconds.values(), strict=True)]
    print(
        f"{title}: {median(seconds['checked']):.4f} s against {median(seconds['unchecked']):.4f} s;"
        f" the median of {len(ratios)} ratios is {median(ratios):.3f}",
        flush=True,
    )


def run(bench):
    roots = {side: Path(bench.work, side) for side in SIDES}

    def build(side, corpus):
        shutil.rmtree(roots[side], ignore_errors=True)
        executor = nullcontext(InlineExecutor(1 << 30))
        with patch("corpusmill.pipeline.runner.open_executor", lambda *_: executor):
            corpusmill.build(corpus, roots[side])

    files = sorted(Path(bench.corpus).glob("corpus*" if bench.small else "*"))
    build("checked", files[0])  # loads the kernels
    in_turns("default build of a file", build, files * bench.runs)  # many pairs outweigh the noise
    build("checked", bench.corpus)

    root, draw = roots["checked"], random.Random(1)
    texts = [words for record in read_jsonl(files[0]) if len(words := record["text"].split()) > 9]
    count = 10 if bench.small else 200

    def drawn(count):
        return [" ".join(draw.sample(draw.choice(texts), 3)) for _ in range(count)]

    def afresh(ask):
        def work(_, item):
            reader.forget_footers()
            checksums.block_digests.cache_clear()
            ask(corpusmill.open(root), item)

        return work

    first = afresh(lambda corpus, query: corpus.search(query, snippets=True))
    in_turns("first search of a process", first, drawn(count))
    in_turns("first n-gram", afresh(lambda corpus, words: corpus.ngram(words)), drawn(count))
    opened = {side: corpusmill.open(root) for side in SIDES}
    hundreds = [drawn(100) for _ in range(count // 10)]
    in_turns("100 more searches", lambda side, some: list(map(opened[side].search, some)), hundreds)
    scan = "SELECT sum(length(text)) FROM documents"
    in_turns("SQL over all text", afresh(corpusmill.Corpus.sql), [scan] * (count // 2))
