"""Count n-grams of every order. Reads tokens; writes ngrams, sorted by word ids, with scores."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from corpusmill.blocks.counts import Counts
from corpusmill.blocks.keys import KeyLayout
from corpusmill.config import Settings
from corpusmill.corpus.segments import Segment, segments_with, sentence_runs
from corpusmill.corpus.tables import BODY, LIVE, SENTENCES, TOKENS, VOCABULARY, WORD_IDS
from corpusmill.lm.count import count_ngrams
from corpusmill.lm.orders import OrderCascade, Outside, outside_counts
from corpusmill.lm.symbols import FIRST_WORD
from corpusmill.lm.tables import NGRAMS
from corpusmill.spark.context import StageContext
from corpusmill.spark.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

_SAMPLE_TOKENS = 100_000


def run(context: StageContext, settings: Settings) -> Output:
    cluster, segments = context.cluster, segments_with(context.inputs, WORD_IDS)
    layout = KeyLayout.of(*[context.inputs[VOCABULARY].rows + FIRST_WORD] * settings.ngrams.order)
    size_bytes = 8 * layout.width * context.inputs[TOKENS].rows
    sample = partial(_sample, layout)
    boundaries = choose_boundaries(cluster, sample, segments, size_bytes, alike=True)
    count = partial(_count, layout, boundaries, cluster.budget_bytes)
    total = sum(cluster.map(_predicted, cluster.shares(segments)))
    write = partial(_write, context.storage, layout, settings.ngrams.min_count, total)
    parts = shuffle_blocks(cluster, Counts, count, segments, boundaries, write)
    return Output(files_of(parts), {"total": total})


def _predicted(segments: list[Segment]) -> int:
    """The tokens of live bodies, and the ends of their sentences."""
    total = 0
    for segment in segments:
        row, field, length = segment.sentences()
        total += int((length[segment.live()[row] & (field == BODY)] + 1).sum())
    return total


def _sample(layout: KeyLayout, segment: Segment) -> Counts:
    ids = segment[WORD_IDS].array("id")
    return count_ngrams(*segment.live_bodies(_SAMPLE_TOKENS), ids, layout)


def _count(
    layout: KeyLayout, boundaries: list[tuple[int, ...]], budget_bytes: int, segment: Segment
) -> Iterator[Counts | Note]:
    ids = segment[WORD_IDS].array("id")
    codes, lengths = segment.live_bodies()
    outside: dict[int, Outside] = defaultdict(Outside)
    for sentences in sentence_runs(codes, lengths, budget_bytes // (48 + 16 * layout.width)):
        run = count_ngrams(*sentences, ids, layout)
        for partition, counts in outside_counts(run, layout, boundaries):
            outside[partition].add(counts)
        yield run
    yield from (Note(*each) for each in outside.items())


def _write(
    storage: Storage, layout: KeyLayout, min_count: int, total: int, arrived: KeyRange[Counts]
) -> Output:
    outside = Outside()
    for counts in arrived.notes:
        outside.add(counts)
    with ExitStack() as stack:
        writers = {n: stack.enter_context(TableWriter(storage, t)) for n, t in NGRAMS.items()}
        for scored in OrderCascade(layout, outside, total, min_count).run(arrived.chunks):
            words = {f"w{place}": ids for place, ids in enumerate(scored.words, 1)}
            writers[len(words)].append(**words, count=scored.counts, score=scored.scores)
    return Output([file for writer in writers.values() for file in writer.files])


STAGE = Stage(
    name="ngrams",
    version=1,
    settings=("ngrams",),
    reads=(LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS),
    writes=tuple(NGRAMS.values()),
    run=run,
)
