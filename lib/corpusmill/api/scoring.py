"""The Spark jobs around a language model: scoring a corpus, and importing a model."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from corpusmill.api.asking import Corpus
from corpusmill.api.building import build, locations
from corpusmill.api.folders import Location, empty_folder
from corpusmill.api.language import load_model, warn_of_ignored
from corpusmill.config import Settings, flatten, read_config
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import CorpusmillError, InputError, RejectsError
from corpusmill.lm.backoff import StoredCounts
from corpusmill.lm.model import MODEL_RECORD
from corpusmill.lm.selection import Selection
from corpusmill.store.locations import OBJECT_STORES, absolute
from corpusmill.store.records import create_record
from corpusmill.store.snapshot import MARKER, Snapshot
from corpusmill.store.storage import Storage
from corpusmill.text.settings import TextSettings

if TYPE_CHECKING:
    from corpusmill.spark.cluster import Cluster

OUTPUT_FORMATS = ("parquet", "jsonl")
_READING = ("input.", "duplicates.", "storage.", "spark.")
_WORK = ".corpusmill-work"
_REJECTS = ".rejects.jsonl"
_AS_KENLM = {"tokenizer": "whitespace", "sentences": "lines"}

log = logging.getLogger("corpusmill")


def score_corpus(
    model: Location,
    inputs: Location | Iterable[Location],
    output: Location,
    *,
    split: bool = False,
    max_perplexity: float | None = None,
    max_oov_rate: float | None = None,
    max_repeated: float | None = None,
    min_tokens: int | None = None,
    max_tokens: int | None = None,
    stupid_backoff: bool = False,
    output_format: str = "parquet",
    scores_only: bool = False,
    format: str | None = None,
    snapshot: int | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Write the documents of inputs, or of one root, with their figures under a model.

    `output` is a new or empty folder. Documents beyond a limit are dropped, and `split` deals the
    others into head, middle and tail. With `stupid_backoff`, the n-gram counts of the root `model`
    give a score in place of a perplexity. `snapshot` is the model's.
    """
    from corpusmill.stages.lm import converting, filtering

    given = flatten(read_config(config) if config else {}) | flatten(settings or {})
    chosen = Settings().changed(given)
    warn_of_ignored(settings or {}, *_READING)
    given = {key: value for key, value in given.items() if key.startswith(_READING)}
    selection = Selection(max_perplexity, max_oov_rate, min_tokens, max_tokens, max_repeated, split)
    if output_format not in OUTPUT_FORMATS:
        raise InputError(f"cannot write {output_format!r}. Choose from: parquet, jsonl")
    if stupid_backoff and (split or max_perplexity is not None):
        raise InputError("stupid backoff gives a score and no perplexity to keep or split by")
    endpoint = chosen.storage.endpoint
    reach = {"storage.endpoint": endpoint}
    source = (
        StoredCounts(Corpus(model, snapshot=snapshot, settings=reach)._snapshot("ngrams"))
        if stupid_backoff
        else load_model(model, snapshot, endpoint)
    )
    folder, sources = empty_folder(output, chosen), locations(inputs)
    root = _root_among(sources, endpoint)
    own_root = f"{folder.location}/{_WORK}/root"
    reading: dict[str, Any] = {
        "format": format,
        "settings": given,
        "stages": "ingest",
        "replace": True,
    }
    if root is None:
        build(sources, own_root, dry_run=True, **reading)  # refuses bad input before Spark starts
    else:
        unused = [key for key in given if key.startswith(("input.", "duplicates."))]
        for name in ["format"] * bool(format) + unused:
            log.warning("%s is ignored here: a root's documents have been read already", name)

    with _job(folder, chosen, spark) as (cluster, scratch):
        if root is None:
            build(sources, own_root, spark=spark, **reading)
        corpus = Corpus(root or own_root, settings=reach)
        segments = _segments(corpus._snapshot(), source.vocabulary.text)
        if isinstance(source, StoredCounts):
            source = converting.stupid_backoff(cluster, source, scratch)
        log.info("scoring %d segments", len(segments))
        wanted = filtering.Wanted(
            selection, output_format, scores_only, join=(chosen.spark.partitions or 1) > 1
        )
        names, summary = filtering.filter_corpus(cluster, scratch, source, segments, wanted)
        summary["records"] = corpus.status()["records"]
        if root is None and summary["records"]["rejected"]:
            names[filtering.write_rejects(scratch, corpus._snapshot())] = _REJECTS
            log.warning("rejected records are listed in %s/%s", folder.location, _REJECTS)
        if _REJECTS in folder.names(""):  # `rm *` leaves that of an earlier run
            folder.delete(_REJECTS)
        for name, final in names.items():
            scratch.move(name, folder, final)
    folder.create("_SUCCESS", b"")
    return {"output": folder.location, **summary}


def import_arpa(
    file: Location,
    out: Location,
    *,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Make a model folder of an ARPA file. `text.*` settings say how its training text was cut.

    By default that is as an export of corpusmill records, or else as KenLM reads text: a sentence
    a line, split at whitespace.
    """
    from corpusmill.lm.arpa import ArpaReader
    from corpusmill.sources.listing import one_file
    from corpusmill.sources.texts import opened
    from corpusmill.stages.lm import converting

    endpoint = Settings().changed(settings or {}).storage.endpoint
    warn_of_ignored(settings or {}, "text.", "storage.", "spark.")
    source = one_file(absolute(file), endpoint)
    with opened(source) as stream:
        recorded = ArpaReader(stream, source.location).text
    chosen = Settings().changed({"text": recorded or _AS_KENLM}).changed(settings or {})
    if not recorded and "text.tokenizer" not in flatten(settings or {}):
        log.warning(
            "the file does not say how its text was cut, so text will be split at whitespace, "
            "with its case and punctuation. If the model was trained otherwise, set text.tokenizer."
        )
    folder = empty_folder(out, chosen)
    with _job(folder, chosen, spark) as (cluster, scratch):
        output = converting.import_arpa(cluster, source, scratch, scratch)
        for written in output.files:
            scratch.move(written.path, folder, written.path)
    create_record(folder, MODEL_RECORD, asdict(output) | {"text": asdict(chosen.text)})
    for warning in output.warnings:
        log.warning("%s", warning)
    return {"output": folder.location, **{key: output.stats[key] for key in ("order", "ngrams")}}


def _segments(snapshot: Snapshot, text: TextSettings) -> list[Segment]:
    """With their tokens, if those are current and the model would make the same."""
    tokenized = "tokenize" in snapshot.stages and "tokenize" not in snapshot.behind
    alike = tokenized and TextSettings(**snapshot.section("text", "tokenize")) == text
    return segments_with(snapshot.tables("ingest", *["tokenize"] * alike), DOCUMENTS)


def _root_among(sources: list[str], endpoint: str | None) -> str | None:
    if not sources:
        raise InputError("nothing to score: name files, folders, patterns or a root")
    folders = (at for at in sources if "://" not in at or at.startswith(OBJECT_STORES))
    roots = [at for at in folders if Storage(at, endpoint).sizes([MARKER])[0]]
    if roots and len(sources) > 1:
        raise InputError(f"{roots[0]} is a root, which is scored without other inputs")
    return roots[0] if roots else None


@contextmanager
def _job(folder: Storage, settings: Settings, spark: Any) -> Iterator[tuple["Cluster", Storage]]:
    """Work lies hidden in the folder. It stays only where `corpusmill rejects` has to read it."""
    from corpusmill.spark.preflight import check_executors
    from corpusmill.spark.session import open_cluster

    scratch = replace(folder, location=f"{folder.location}/{_WORK}/{os.urandom(8).hex()}")
    leftover = _WORK
    try:
        try:
            with open_cluster(settings.spark, spark) as cluster:
                check_executors(cluster, scratch, what="output")
                yield cluster, scratch
        except RejectsError:
            leftover = scratch.location.removeprefix(f"{folder.location}/")
            raise
        finally:
            folder.delete_folder(leftover)
    except OSError as error:
        raise CorpusmillError(f"cannot write {folder.location}: {error}") from None
