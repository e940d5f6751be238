"""Models that are not estimated here: from an ARPA file, and stupid backoff from stored counts."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_numpy
from corpusmill.engine.executor import Item
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.texts import opened
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.strings import Interner, byte_order, take
from corpusmill.lm.arpa_reader import ArpaReader, Entries
from corpusmill.lm.backoff import StoredCounts
from corpusmill.lm.entries import backoff_entries, context_start, entries, table_rows
from corpusmill.lm.model import MODEL_FOLDER, STUPID_BACKOFF, NgramModel
from corpusmill.lm.spelling import LIKE_A_MARKER, MARKERS
from corpusmill.lm.symbols import END_ID, FIRST_WORD, START, START_ID, UNKNOWN, Shape
from corpusmill.lm.tables import LM, LM_VOCABULARY, NGRAMS
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.pipeline.job_output import work_file
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.settings import TextSettings
from corpusmill.text.vocabulary import Vocabulary

_ROWS_PER_TASK = 1 << 20


def import_job(file: SourceFile, folder: Storage, text: TextSettings) -> Job[Output]:
    def run(context: StageContext) -> Output:
        output = context.step("arrange", partial(_import, context, file))
        MODEL_FOLDER.publish(context.storage, folder, output, asdict(text))
        return output

    return Job(
        name="import", work=folder.within(WORK_FOLDER), config={"file": file.identity}, run=run
    )


def _import(context: StageContext, file: SourceFile) -> Output:
    """One task parses the file, since a section's place is known only by reading up to it."""
    work = context.storage
    (parsed,) = context.make_parts(partial(_parse, work), [file], [context.cache_key])
    words = Tables(work, tuple(parsed.files))[LM_VOCABULARY]
    blocks = [ScratchCounts(work, block.path) for block in parsed.files if not block.table]
    shape, rows = Shape(parsed.stats["order"], words.rows), 2 * sum(parsed.stats["ngrams"])
    vocabulary = Vocabulary(words, TextSettings())
    try:
        files = _arrange(context, shape, vocabulary, ScratchCounts.read, blocks, rows)
    except InputError as error:
        raise InputError(f"{file.location}: {error}") from None
    return Output([*words.files, *files], parsed.stats, parsed.warnings)


def stupid_backoff(context: StageContext, counts: StoredCounts) -> NgramModel:
    shape = Shape(counts.order, counts.vocabulary.stored.rows)
    tables = [counts.tables[table] for table in NGRAMS.values()]
    slices = [(t, start) for t in tables for start in range(0, t.rows, _ROWS_PER_TASK)]
    read, rows = partial(_scores, shape), sum(table.rows for table in tables)
    arrange = partial(_arrange, context, shape, counts.vocabulary, read, slices, rows)
    files = context.step("convert", lambda: Output(arrange())).files
    metadata = {"order": counts.order, "smoothing": STUPID_BACKOFF, "unknown_prob": 0}
    return NgramModel(Tables(context.storage, tuple(files)), counts.vocabulary, metadata)


def _scores(shape: Shape, item: tuple[StoredTable, int]) -> Counts:
    stored, start = item
    rows = stored.slice(start, start + _ROWS_PER_TASK)
    with np.errstate(divide="ignore"):  # the start of a sentence scores 0
        logs = np.log10(to_numpy(rows["score"]))
    return entries(shape, [to_numpy(rows[name]) + FIRST_WORD for name in stored.table.key], logs)


def _parse(storage: Storage, file: SourceFile) -> Output:
    """Gives the vocabulary, and blocks of entries in the order of the file."""
    with opened(file) as stream:
        reader = ArpaReader(stream, file.location)
        sections = groupby(reader.entries(), lambda some: len(some.words))
        unigrams = list(next(sections, (1, ()))[1])
        files, symbols = _number_words(storage, reader, unigrams)
        shape = Shape(len(reader.counts), sum(file.rows for file in files))
        blocks, least, has_unknown = [], np.inf, False
        for some in chain(unigrams, chain.from_iterable(section for _, section in sections)):
            places = [symbols(words, some.lines) for words in some.words]
            probs = np.where(places[-1] == START, -np.inf, some.log10_probs)
            if len(places) == 1:
                least = probs[np.isfinite(probs)].min(initial=least)
                has_unknown |= bool((places[0] == UNKNOWN).any())
            blocks.append(ScratchCounts.of(storage, entries(shape, places, probs).rows))
            if len(places) < shape.order:
                backoffs = backoff_entries(shape, places, some.log10_backoffs)
                blocks.append(ScratchCounts.of(storage, backoffs.rows))
    # The uniform share is part of every unigram, and all there is of an untrained <unk>.
    metadata = {"order": shape.order, "smoothing": "imported", "by_lines": False}
    metadata |= {"unknown_prob": 10 ** float(min(least, 0)), "ngrams": reader.counts}
    warning = (
        "the model has no <unk>, so a text with an unknown word has no perplexity. "
        "Only lm score gives it one, by taking such a word for the rarest."
    )
    files += [work_file(storage, block.name) for block in blocks]
    return Output(files, metadata, [] if has_unknown else [warning])


def _number_words(
    storage: Storage, reader: ArpaReader, unigrams: list[Entries]
) -> tuple[list[DataFile], Callable[[pa.Array, Array], Array]]:
    """Writes the vocabulary. The function gives the symbols of words as the file spells them."""
    markers = {spelling: id + FIRST_WORD for id, spelling in MARKERS.items()}
    markers["<UNK>"] = UNKNOWN
    spellings = Interner()
    spellings.add(pa.array(list(markers)))
    codes = [spellings.add(some.words[0]) for some in unigrams]
    for marker in (MARKERS[START_ID], MARKERS[END_ID]):
        if not any((some == list(markers).index(marker)).any() for some in codes):
            raise InputError(f"{reader.name}: the 1-grams lack {marker}")
    words = pc.replace_substring_regex(
        spellings.strings(len(markers)), rf"^\\({LIKE_A_MARKER})$", r"\1"
    )
    order = byte_order(words)[0]
    table = np.concatenate([list(markers.values()), np.argsort(order) + FIRST_WORD])

    def symbols(spelt: pa.Array, lines: Array) -> Array:
        found = spellings.add(spelt)
        for at in np.flatnonzero(found >= len(table))[:1]:
            reader.fail(f"{spelt[at].as_py()!r:.50} is not among the 1-grams", lines[at])
        return table[found]

    ids = np.arange(len(words))
    return write_table(storage, LM_VOCABULARY, id=ids, word=take(words, order)), symbols


def _arrange(
    context: StageContext,
    shape: Shape,
    vocabulary: Vocabulary,
    read: Callable[[Item], Counts],
    items: Sequence[Item],
    rows: int,
) -> list[DataFile]:
    executor = context.executor
    sampled = choose_boundaries(executor, read, items, 8 * (shape.layout.width + 3) * rows)
    boundaries = sorted({context_start(shape, key) for key in sampled})
    write = partial(_write, context.storage, shape, vocabulary)
    return files_of(shuffle_blocks(executor, Counts, lambda i: [read(i)], items, boundaries, write))


def _write(
    storage: Storage, shape: Shape, vocabulary: Vocabulary, arrived: KeyRange[Counts]
) -> Output:
    with ExitStack() as stack:
        writers = {n: stack.enter_context(TableWriter(storage, t)) for n, t in LM.items()}
        for order, columns in table_rows(shape, vocabulary, arrived.chunks):
            writers[order].append(**columns)
    return Output([file for writer in writers.values() for file in writer.files])
