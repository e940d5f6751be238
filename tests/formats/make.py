"""Stores roots and models in the current format, with the answers that this release gives.

Run `python -m tests.formats.make` once for each format, with the extras `embed` and `nnlm`. It
replaces no archive, and writes none unless every stage and table is among them.
"""

import json
import shutil
import tarfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

import corpusmill
from corpusmill.pipeline.dag import stages, writers
from corpusmill.store.records import FORMAT
from tests.formats import inputs
from tests.formats.answers import FORMATS, crawl_questions, model_questions, paged_questions
from tests.support.every_stage import TRAINED
from tests.support.roots import jsonl, texts, write_files

HOME = Path(f"/tmp/example-corpus-{FORMAT}")
"""Roots remember their inputs, so these lie at a path that tells nothing of its machine."""
MODELS, CRAWL, PAGED = (HOME / name for name in ("models", "crawl", "paged"))

READING = {"input.max_rejected": 0.1, "input.fields": "headings", "duplicates.near": True}
SMALL_MODELS = {
    "ngrams.order": 2,
    "svd.dimensions": 4,
    "nnlm.hidden": 4,
    "word2vec.subwords": True,
    "word2vec.min_count": 10,
    **{f"{stage}.dimensions": 4 for stage in TRAINED},
    "embed.model": MODELS / "encoder",
}
EVERY_FILTER = {
    "filters.rules": "gopher,c4",
    "filters.gopher_min_words": 5,
    "filters.gopher_min_stop_words": "off",
    "filters.gopher_max_top_2gram": "off",
    "filters.gopher_max_top_3gram": "off",
    "filters.gopher_max_top_4gram": "off",
    "filters.c4_min_sentences": "off",
    "filters.where": "stars IS DISTINCT FROM 0 AND coalesce(pagerank + host_pagerank, 0) < 2",
    "filters.repeated_lines": 3,
    "filters.exclude_overlap": CRAWL / "quiz.jsonl",
    "filters.language_model": MODELS / "lm",
    "filters.classifier": MODELS / "classifier",
}


def make_models():
    given = write_files(MODELS / "input", inputs.for_models())
    encoder = write_files(MODELS / "encoder", inputs.encoder())
    corpusmill.import_arpa(given / "model.arpa", MODELS / "lm", spark=False)
    corpusmill.import_vectors(given / "vectors.txt", MODELS / "vectors")
    corpusmill.train_tagger(given / "tagged.conll", MODELS / "tagger", spark=False)
    labelled = given / "labelled.jsonl"
    corpusmill.train_regressor(labelled, "height", MODELS / "regressor", spark=False)
    train = partial(corpusmill.train_classifier, labelled, spark=False)
    train("label", MODELS / "classifier")
    train("tags", MODELS / "multi-label", multi_label=True)
    train("label", MODELS / "on-vectors", settings={"features.vectors": MODELS / "vectors"})
    embeddings = {"features.embeddings": True, "embed.model": encoder}
    train("label", MODELS / "on-embeddings", settings=embeddings)
    return {name: question() for name, question in model_questions(MODELS).items()}


def make_crawl():
    """Three snapshots: of an index and ranks, of every stage, and with all but ingest behind."""
    root, given = CRAWL / "root", CRAWL / "input"
    write_files(CRAWL, inputs.lists())
    write_files(given, inputs.first_night())
    corpusmill.build(given, root, stages="idf,pagerank", settings=READING, spark=False)
    write_files(given, inputs.second_night())
    corpusmill.refresh(
        root,
        delete=CRAWL / "delete.txt",
        block=CRAWL / "block.txt",
        stages="all,embed,nnlm",
        settings=SMALL_MODELS | EVERY_FILTER | {"hosts.weights": True},
        run_id="second night",
        spark=False,
    )
    write_files(given, inputs.third_night())
    corpusmill.refresh(root, stages="ingest", spark=False)
    return answers_by_snapshot(root, crawl_questions)


def make_paged():
    """Two snapshots whose manifests have pages, with the tables that the crawl's settings lack."""
    root, given = PAGED / "root", write_files(PAGED / "input", inputs.many_records())
    settings = {"ngrams.order": 6, "ppmi.weighting": "tfidf", "refresh.small_segments": 100}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corpusmill.store.manifest.HEAD_FILES", 0)
        patch.setattr("corpusmill.store.pages.PAGE_ENTRIES", 2)
        patch.setattr("corpusmill.corpus.segments.LARGEST_SEGMENT_BYTES", 4000)
        corpusmill.build(given, root, stages="idf", settings=settings, spark=False)
        write_files(given, {"update.jsonl": jsonl(texts("w1 w2 w1 w2"))})
        corpusmill.refresh(root, stages="idf,ngrams,lm,ppmi", spark=False)
    return answers_by_snapshot(root, paged_questions)


def answers_by_snapshot(root, questions):
    """A snapshot refuses the questions about a stage that it lacks."""
    answers = {}
    for snapshot in range(1, corpusmill.open(root).status()["snapshot"] + 1):
        answers[snapshot] = {}
        for name, question in questions(root, snapshot, HOME / f"exports-{snapshot}").items():
            with suppress(corpusmill.InputError):
                answers[snapshot][name] = question()
    unanswered = set(questions(root, 1, HOME)).difference(*answers.values())
    assert all(name.startswith("sql ") for name in unanswered), unanswered
    return answers


def require_every_stage_and_table():
    corpora = [corpusmill.open(folder / "root", snapshot=2) for folder in (CRAWL, PAGED)]
    lacking = set(stages()).difference(*(corpus.status()["stages"] for corpus in corpora))
    assert not lacking, f"no root has the stages {lacking}"
    empty = set(writers()).difference(*(corpus.tables() for corpus in corpora))
    assert not empty, f"no root has rows in {empty}"


def pack(folder):
    def without_owner(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(FORMATS / f"{FORMAT}-{folder.name}.tar.xz", "x:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=without_owner)


def main():
    HOME.mkdir()
    try:
        for folder, make in ((MODELS, make_models), (CRAWL, make_crawl), (PAGED, make_paged)):
            write_files(folder, {"answers.json": json.dumps(make())})
        require_every_stage_and_table()
        for folder in (MODELS, CRAWL, PAGED):
            pack(folder)
    finally:
        shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
