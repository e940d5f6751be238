"""The words of documents that may be runs of the test set, by its Bloom filter."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, offsets_of, run_starts, to_arrow, to_numpy
from corpusmill.corpus.lines import cut_at_lines, without_masked_lines
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import BODY, DICTIONARY, DOCUMENTS, TOKENS
from corpusmill.curation.overlap.letters import Letters, without_punctuation
from corpusmill.curation.overlap.prepare import TextPartition
from corpusmill.curation.overlap.run_hashes import RunFilter, entries_of_a_run
from corpusmill.curation.tables import GAPS
from corpusmill.engine.scratch import ScratchArray
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.strings import take
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import BATCH_BYTES, Tokenizer

ROW_BITS = 32
"""A document's address is the number of its segment, and then its row in so many bits."""

_TITLE = BODY + 1
_WORDS_AT_ONCE = 1 << 18
_FEWEST_BITS, _MOST_BITS = 4, 32
"""For each entry of a filter. With fewer, a search would get through most gates."""
_SMALLEST_LIMIT_BYTES = 1 << 20


@dataclass(frozen=True)
class SavedFilter:
    blocks: ScratchArray
    probes: int
    run_words: int

    def load(self) -> RunFilter:
        return RunFilter(self.blocks.read(), self.probes, self.run_words)


def build_filters(
    workspace: Workspace, texts: StoredTable, stats: Json, run_words: int
) -> list[SavedFilter]:
    """Build one Bloom filter of at most half the budget, or several if one would saturate."""
    entries = stats["runs"] * entries_of_a_run(run_words * stats["letter_bytes"] / stats["words"])
    most_bits = 8 * max(workspace.executor.budget_bytes // 2, _SMALLEST_LIMIT_BYTES)
    count = math.ceil(entries * _FEWEST_BITS / most_bits)
    blocks = math.ceil(min(entries * _MOST_BITS, most_bits) / 64)
    probes = RunFilter.probes_for(64 * blocks * count / entries)
    build = partial(_build_filter, workspace.scratch, blocks, probes, run_words)
    return workspace.executor.map(build, [TextPartition(texts, n, count) for n in range(count)])


def _build_filter(
    scratch: Storage, blocks: int, probes: int, run_words: int, partition: TextPartition
) -> SavedFilter:
    run_filter = RunFilter(np.zeros(blocks, np.int64), probes, run_words)
    for rows in partition.batches():
        run_filter.add(Letters.of(rows["words"]))
    return SavedFilter(ScratchArray.of(scratch, run_filter.blocks), probes, run_words)


def candidates(
    text: TextSettings, task: tuple[SavedFilter, list[tuple[int, Segment]]]
) -> Iterator[Counts]:
    """Blocks whose key is both halves of a hash, and then the address of a document."""
    saved, segments = task
    run_filter = saved.load()
    has_default_tokens = text.is_multilingual and not text.keep_case
    for number, segment in segments:
        for letters, rows in (_stored_texts if has_default_tokens else _tokenized_texts)(segment):
            addresses, words = number << ROW_BITS | rows.astype(np.int64), int(letters.texts[-1])
            for first in range(0, words, _WORDS_AT_ONCE):
                runs = run_filter.search(letters, first, min(first + _WORDS_AT_ONCE, words))
                yield Counts.of([runs[:, 0], runs[:, 1], addresses[runs[:, 2]]])


def _stored_texts(segment: Segment) -> Iterator[tuple[Letters, Array]]:
    """Batches of bodies and titles, and the row of each. A body with gaps comes closed up too."""
    dictionary = without_punctuation(segment[DICTIONARY].read(["word"])["word"], " ")
    rows, fields, lengths = segment.sentences()
    yield from _batches(segment, dictionary, rows, fields, lengths, fields <= _TITLE)
    if len(gaps := segment[GAPS].read()):
        rows, fields, lengths, is_masked = cut_at_lines(rows, fields, lengths, gaps)
        wanted = (fields == BODY) & ~is_masked & np.isin(rows, to_numpy(gaps["row"]))
        yield from _batches(segment, dictionary, rows, fields, lengths, wanted)


def _batches(
    segment: Segment,
    dictionary: pa.Array,
    rows: Array,
    fields: Array,
    lengths: Array,
    wanted: Array,
) -> Iterator[tuple[Letters, Array]]:
    """The wanted ones of these sentences. Those of one field of one row make a text."""
    offsets, starts_text = offsets_of(lengths), run_starts(rows) | run_starts(fields)
    texts, firsts = np.cumsum(starts_text), np.flatnonzero(starts_text)
    cuts = firsts[run_starts(offsets[firsts] // _WORDS_AT_ONCE)].tolist()
    for first, stop in pairwise([*cuts, len(rows)]):
        chosen = first + np.flatnonzero(wanted[first:stop])
        if len(chosen):
            codes = segment[TOKENS].slice(int(offsets[first]), int(offsets[stop]))["code"]
            codes = to_numpy(codes)[np.repeat(wanted[first:stop], lengths[first:stop])]
            is_first = run_starts(texts[chosen])
            starts = offsets_of(lengths[chosen])[:-1][is_first]
            yield Letters.of(take(dictionary, codes), starts), rows[chosen][is_first]


def _tokenized_texts(segment: Segment) -> Iterator[tuple[Letters, Array]]:
    """As `_stored_texts`, for a root whose tokenizer is not the default one."""
    gaps = segment[GAPS].read()
    for batch in _small_batches(segment):
        rows = to_numpy(batch["row"])
        yield _tokenized(batch, ("text", "title"))
        if (has_gaps := np.isin(rows, to_numpy(gaps["row"]))).any():
            closed = without_masked_lines(batch, gaps, int(rows[0]))
            yield _tokenized(closed.filter(to_arrow(has_gaps)), ("text",))


def _tokenized(batch: pa.Table, columns: tuple[str, ...]) -> tuple[Letters, Array]:
    tokenizer = Tokenizer(TextSettings())
    tokens = tokenizer.tokenize_all(contiguous(batch[name]) for name in columns)
    dictionary = without_punctuation(tokenizer.dictionary.strings(), " ")
    texts, offsets = tokens.sentence_texts, offsets_of(tokens.sentence_lengths)
    firsts = np.flatnonzero(run_starts(texts))
    rows = to_numpy(batch["row"])[texts[firsts] % len(batch)]
    return Letters.of(take(dictionary, tokens.codes), offsets[firsts]), rows


def _small_batches(segment: Segment) -> Iterator[pa.Table]:
    for rows in segment[DOCUMENTS].batches(["row", "text", "title"]):
        step = max(len(rows) * BATCH_BYTES // rows.nbytes, 1)
        yield from (rows.slice(start, step) for start in range(0, len(rows), step))
