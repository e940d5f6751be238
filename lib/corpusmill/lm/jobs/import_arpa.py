"""The job that makes a model folder of an ARPA file."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.texts import opened
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import byte_order, take
from corpusmill.lm.arpa_reader import ArpaReader, NgramLines
from corpusmill.lm.jobs.sort_ngrams import backoff_rows, ngram_rows, sort_into_tables
from corpusmill.lm.markers import LIKE_A_MARKER, MARKERS
from corpusmill.lm.model import MODEL_FOLDER
from corpusmill.lm.symbols import END_ID, FIRST_WORD, START, START_ID, UNKNOWN, Shape
from corpusmill.lm.tables import LM_VOCABULARY
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.pipeline.job_output import work_file
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table
from corpusmill.text.settings import TextSettings
from corpusmill.text.vocabulary import Vocabulary


def import_job(file: SourceFile, folder: Storage, text: TextSettings) -> Job[Output]:
    def run(context: StageContext) -> Output:
        output = context.step("arrange", partial(_import, context, file))
        MODEL_FOLDER.publish(context.storage, folder, output, context.executor.map, asdict(text))
        return output

    work = folder.within(WORK_FOLDER)
    return Job(name="import", work=work, config={"file": file.identity}, run=run)


def _import(context: StageContext, file: SourceFile) -> Output:
    """One task parses the file, since a section's place is known only by reading up to it."""
    work = context.storage
    (parsed,) = context.make_parts(partial(_parse, work), [file], [context.cache_key])
    words = Tables(work, tuple(parsed.files))[LM_VOCABULARY]
    blocks = [ScratchCounts(work, block.path) for block in parsed.files if not block.table]
    shape = Shape(parsed.stats["order"], words.rows)
    rows = 2 * sum(parsed.stats["ngrams"])
    vocabulary = Vocabulary(words, TextSettings())
    try:
        files = sort_into_tables(context, shape, vocabulary, ScratchCounts.read, blocks, rows)
    except InputError as error:
        raise InputError(f"{file.location}: {error}") from None
    return Output([*words.files, *files], parsed.stats, parsed.warnings)


def _parse(storage: Storage, file: SourceFile) -> Output:
    """Write the vocabulary, and blocks of rows in the order of the file."""
    with opened(file) as stream:
        reader = ArpaReader(stream, file.location)
        sections = groupby(reader.ngrams(), lambda batch: len(batch.words))
        unigrams = list(next(sections, (1, ()))[1])
        files, symbols = _number_words(storage, reader, unigrams)
        shape = Shape(len(reader.counts), sum(file.rows for file in files))
        blocks, least, has_unknown = [], np.inf, False
        for batch in chain(unigrams, chain.from_iterable(section for _, section in sections)):
            places = [symbols(words, batch.line_numbers) for words in batch.words]
            probs = np.where(places[-1] == START, -np.inf, batch.log10_probs)
            if len(places) == 1:
                least = probs[np.isfinite(probs)].min(initial=least)
                has_unknown |= bool((places[0] == UNKNOWN).any())
            blocks.append(ScratchCounts.of(storage, ngram_rows(shape, places, probs).rows))
            if len(places) < shape.order:
                backoffs = backoff_rows(shape, places, batch.log10_backoffs)
                blocks.append(ScratchCounts.of(storage, backoffs.rows))
    # The uniform term is part of every unigram, and all there is of an untrained <unk>.
    metadata = {"order": shape.order, "smoothing": "imported", "by_lines": False}
    metadata |= {"unknown_prob": 10 ** float(min(least, 0)), "ngrams": reader.counts}
    warning = (
        "the model has no <unk>, so a text with an unknown word has no perplexity. "
        "Only lm score gives it one, by taking such a word for the rarest."
    )
    files += [work_file(storage, block.name) for block in blocks]
    return Output(files, metadata, [] if has_unknown else [warning])


def _number_words(
    storage: Storage, reader: ArpaReader, unigrams: list[NgramLines]
) -> tuple[list[DataFile], Callable[[pa.Array, Array], Array]]:
    """Write the vocabulary. Also return a function from the file's words to their symbols."""
    markers = {spelling: id + FIRST_WORD for id, spelling in MARKERS.items()}
    markers["<UNK>"] = UNKNOWN
    spellings = Interner()
    spellings.add(pa.array(list(markers)))
    codes = [spellings.add(batch.words[0]) for batch in unigrams]
    for marker in (MARKERS[START_ID], MARKERS[END_ID]):
        if not any((batch == list(markers).index(marker)).any() for batch in codes):
            raise InputError(f"{reader.name}: the 1-grams lack {marker}")
    words = pc.replace_substring_regex(
        spellings.strings(len(markers)), rf"^\\({LIKE_A_MARKER})$", r"\1"
    )
    order = byte_order(words)[0]
    table = np.concatenate([list(markers.values()), np.argsort(order) + FIRST_WORD])

    def symbols(spelling: pa.Array, lines: Array) -> Array:
        found = spellings.add(spelling)
        if (found >= len(table)).any():
            at = np.argmax(found >= len(table))
            reader.fail(f"{spelling[at].as_py()!r:.50} is not among the 1-grams", lines[at])
        return table[found]

    ids = np.arange(len(words))
    return write_table(storage, LM_VOCABULARY, id=ids, word=take(words, order)), symbols
