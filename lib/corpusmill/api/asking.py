"""Asking a snapshot, or an analyzer."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from corpusmill import catalog
from corpusmill.api.arguments import Location, positive
from corpusmill.api.blocking import UnderBlocks
from corpusmill.api.exporting import TermStatistics
from corpusmill.api.vectors import WordVectors
from corpusmill.config import Settings, endpoint_in, read_config
from corpusmill.errors import InputError
from corpusmill.graph.citation_tables import IMPACT
from corpusmill.graph.reader import MEASURES, require_links, stage_of, top_nodes
from corpusmill.index.analyzer import Analyzer, word_lists
from corpusmill.lm.backoff import StoredCounts
from corpusmill.search.searcher import Searcher
from corpusmill.spark.bridge import scan_pieces, scan_table
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.layout import MARKER
from corpusmill.store.locations import absolute
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import read_record
from corpusmill.store.snapshot import Snapshot, latest_snapshot, load_snapshot
from corpusmill.store.storage import Storage
from corpusmill.vectors.collocations import collocations
from corpusmill.vectors.reader import describe_pair, similar_words
from corpusmill.vectors.space import Space
from corpusmill.vectors.tables import VECTORS

if TYPE_CHECKING:
    from corpusmill.graph.local_hits import LocalHits

RELATIONS = ("cosine", "dense", "hits", "cocitation", "coupling")
_ASKING_SETTINGS = ("search.", "storage.", "citations.max_degree")

_Reader = TypeVar("_Reader")

log = logging.getLogger("corpusmill")


def open(
    root: Location, *, snapshot: int | None = None, settings: Mapping[str, Any] | None = None
) -> "Corpus":
    """A snapshot of a root, by default the latest. `settings` are never saved."""
    return Corpus(root, snapshot=snapshot, settings=settings)


def open_vectors(
    source: Location,
    vectors: str | None = None,
    *,
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> WordVectors:
    """Those in a folder that `import_vectors` wrote, or a root's `svd`, `word2vec` or `glove`."""
    if not (space := imported_vectors(source, settings)):
        corpus = open(source, snapshot=snapshot, settings=settings)
        return WordVectors(corpus._space(vectors), corpus._endpoint())
    if vectors or snapshot:
        raise InputError(f"{source} holds imported vectors only, and no other kind or snapshot")
    return WordVectors(space, endpoint_in(settings or {}))


def imported_vectors(folder: Location, settings: Mapping[str, Any] | None) -> Space | None:
    storage = _storage_of(folder, settings)
    if storage.is_file():
        raise InputError(
            f"{storage.location} is a file. For a file of vectors, first run: "
            f"corpusmill import-vectors {folder} --out FOLDER"
        )
    return Space.in_folder(storage)


def analyze(
    text: str,
    *,
    root: Location | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What each step of analysis makes of a text: as in a root's index, or under given settings."""
    from corpusmill.index.steps import explain  # it loads the compiled tokenizer

    if root is not None and (config or settings):
        raise InputError("a root's analysis is fixed: give either the root or settings")
    if root is not None:
        return explain(open(root)._searcher.index.analyzer, text)
    chosen = Settings().changed(read_config(config, settings)).changed(settings or {})
    lists = word_lists(chosen.text, chosen.index, chosen.storage.endpoint)
    return explain(Analyzer.with_lists(chosen.text, chosen.index, lists), text)


class Corpus(TermStatistics):
    """Answers from one snapshot, whatever is published later. Nothing here starts Java.

    Only a block takes effect in a corpus that is already open.
    """

    def __init__(
        self,
        root: Location,
        *,
        snapshot: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        storage = self._storage = _storage_of(root, settings)
        self._latest = (
            latest_snapshot(storage) if snapshot is None else load_snapshot(storage, snapshot)
        )
        self._under_blocks = UnderBlocks(self._latest) if self._latest else None
        self._readers: tuple[Snapshot | None, dict[str, Any]] = None, {}
        if self._latest is None and read_record(storage, MARKER) is None:
            raise InputError(
                f"{self._storage.location} is not a corpusmill root. "
                f"Make one with: corpusmill build INPUT --out {root}"
            )
        stored = Settings.stored(self._latest.settings if self._latest else {})
        self._settings = stored.changed(settings or {}).reaching(storage)
        self._hits_settings, before = stored.hits, stored.flat()
        for key, value in self._settings.flat().items():
            if value != before[key] and not key.startswith(_ASKING_SETTINGS):
                log.warning("%s takes effect only in a build, and is ignored here", key)

    def status(self) -> dict[str, Any]:
        """The snapshot's counts, stages and settings, the root's blocks, and its last run."""
        blocks = []
        if (blocklist := load_blocklist(self._storage)).files:
            from corpusmill.takedown.rules import lines_of

            blocks = lines_of(blocklist)
        return catalog.describe_root(self._storage, self._latest) | {"blocks": blocks}

    def rejects(self, *, last_run: bool = False) -> list[dict[str, Any]]:
        """File, position and reason of each reject of the snapshot, or of the last run."""
        return list(
            catalog.list_rejects(
                self._storage, self._snapshot() if self._latest else None, last_run
            )
        )

    def tables(self) -> dict[str, Any]:
        """Rows, bytes and Parquet files of each table that has rows."""
        return catalog.describe_tables(self._snapshot())

    def table(self, name: str) -> pa.Table:
        """A whole table as stored, in memory."""
        stored = catalog.stored_table(self._snapshot(), name)
        return pa.concat_tables(
            [stored.labelled_schema().empty_table(), *stored.labelled_batches()]
        )

    def dataframe(self, name: str, spark: Any) -> Any:
        """A table as stored, as a DataFrame of the given SparkSession."""
        return scan_table(spark, catalog.stored_table(self._snapshot(), name))

    def sql(self, query: str) -> pa.Table:
        """One DuckDB statement over the views, which hide dead rows and show words and ids."""
        from corpusmill.views.duck import running

        with running(self._snapshot(), query) as reader:
            return reader.read_all()

    def view(self, name: str, spark: Any = None) -> Any:
        """One of those views as an Arrow table, or as a DataFrame of the given SparkSession."""
        from corpusmill.views.sources import resolve

        view, sources = resolve(self._snapshot(), name)
        if spark is None:
            return self.sql(f"SELECT * FROM {name}")
        frames = {
            table: scan_table(spark, own)
            if isinstance(own, StoredTable)
            else scan_pieces(spark, own.schema, len(own.segments), own.batches)
            for table, own in sources.items()
        }
        self._snapshot(view.stage)
        return spark.sql(view.sql, **frames)

    def report(self, output: Location) -> dict[str, Any]:
        """Write one HTML page that needs no network. Only an earlier report is overwritten."""
        from corpusmill.export.output import write_export
        from corpusmill.report.page import report_format

        format, warnings = report_format(self._snapshot())
        size_bytes = write_export(format, absolute(output), self._endpoint())
        return {"output": absolute(output), "bytes": size_bytes, "warnings": warnings}

    def term(self, word: str) -> dict[str, Any]:
        """The word's index term with its df, cf and idf."""
        return self._searcher.index.describe(word)

    def search(
        self,
        query: str,
        k: int | None = 10,
        *,
        model: str = "bm25",
        fields: str | Mapping[str, float] | None = None,
        prior: str | None = None,
        boolean: bool = False,
        snippets: bool = False,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """Id, score, title and URL of the best k documents, or of all that match if k is None."""
        ranking = self._searcher.ranker(model, prior, fields)
        return ranking.results(
            query, None if k is None else positive(k), boolean, snippets, explain
        )

    def match(self, query: str, *, fields: str | Mapping[str, float] | None = None) -> list[str]:
        """The sorted ids of the documents that satisfy a Boolean query."""
        documents = self._searcher.ranking(fields=fields).matching(query).documents().tolist()
        return sorted(id for (id,) in self._searcher.index.cells(("id",), documents))

    def count(self, query: str, *, fields: str | Mapping[str, float] | None = None) -> int:
        """The number of documents that satisfy a Boolean query."""
        return self._searcher.ranking(fields=fields).matching(query).count()

    def related(self, id: str, k: int = 10, *, by: str = "cosine") -> list[dict[str, Any]]:
        """Id and score of the k documents or nodes that are most like this one."""
        if by not in RELATIONS:
            raise InputError(f"cannot relate by {by!r}. Choose from: {', '.join(RELATIONS)}")
        if by == "cosine":
            return self._searcher.related(id, positive(k))
        if by == "dense":
            return self._searcher.dense.like(id, positive(k))
        if by == "hits":
            return self._local_hits.similar(id)[: positive(k)]
        from corpusmill.graph.citations import related

        graph, most = self._local_hits.graph, self._settings.citations.max_degree
        return related(graph, id, by, positive(k), most)

    def ranks(
        self,
        by: str = "pagerank",
        k: int | None = 10,
        *,
        level: str = "page",
        query: str | None = None,
    ) -> list[dict[str, Any]]:
        """Id and score of the best k nodes, or of all if k is None.

        With a query, of the authorities or hubs around its results.
        """
        if by not in MEASURES:
            raise InputError(f"cannot rank by {by!r}. Choose from: {', '.join(MEASURES)}")
        k = None if k is None else positive(k)
        if query is None:
            return top_nodes(self._snapshot(stage_of(by, level)), by, k, level)
        if by not in ("authority", "hub") or level != "page":
            raise InputError(
                "a query ranks pages, with --by authority or --by hub. "
                "For PageRank around a query, build with pagerank.teleport_query."
            )
        hits = self._local_hits
        root_set = [hit.id for hit in self._searcher.ranking().top(query, hits.ROOT_SET)]
        return hits.around(root_set, by)[:k]

    def impact(self, *, venue: str | None = None, year: int | None = None) -> list[dict[str, Any]]:
        """Venue, year, citations, papers and impact factor, by venue and year."""
        snapshot = self._snapshot("impact")
        require_links(snapshot, "nothing is cited")
        for warning in snapshot.manifest("impact").output.warnings:
            log.warning(warning)
        stored = snapshot.tables("impact")[IMPACT]
        pieces = stored.batches() if venue is None else stored.scan((venue,), (venue,))
        return [row for rows in pieces for row in rows.to_pylist() if year in (None, row["year"])]

    def ngram(self, words: str, *, start: bool = False, end: bool = False) -> dict[str, Any]:
        """The count of the words, and the stupid-backoff score of the last.

        `start` and `end` put the sentence markers before and after them.
        """
        return StoredCounts(self._snapshot("ngrams")).ngram(words, start, end)

    def stupid_backoff(self, sentence: str) -> dict[str, Any]:
        """The stupid-backoff score of a sentence, word by word. It is no probability."""
        return StoredCounts(self._snapshot("ngrams")).sentence(sentence)

    def top_ngrams(self, order: int, k: int = 10) -> list[dict[str, Any]]:
        """Words and count of the k commonest n-grams of an order."""
        return StoredCounts(self._snapshot("ngrams")).top(order, positive(k))

    def ppmi(self, word: str, context: str) -> dict[str, Any]:
        """The weighted count of a pair, and its PPMI in bits."""
        return describe_pair(self._snapshot("ppmi"), word, context)

    def similar(self, word: str, k: int = 10, *, vectors: str = "ppmi") -> list[dict[str, Any]]:
        """The k words whose vectors have the largest cosine with this word's.

        `vectors` is ppmi, svd, word2vec, glove, or a folder that `import_vectors` wrote.
        """
        if vectors == "ppmi":
            return similar_words(self._snapshot("ppmi"), word, positive(k))
        return WordVectors(self._space(vectors)).similar(word, k)

    def collocations(self, k: int = 10, *, min_count: float = 10) -> list[dict[str, Any]]:
        """Words, count and PMI of the k pairs with the highest PMI, of those seen so often."""
        return collocations(self._snapshot("cooccurrence"), positive(k), min_count)

    def _space(self, vectors: str | None) -> Space:
        if vectors is None:
            built = [kind for kind in VECTORS if kind in self._snapshot().stages] or ["word2vec"]
            if len(built) > 1:
                raise InputError(f"the root has {' and '.join(built)}. Choose with --vectors.")
            (vectors,) = built
        if vectors in VECTORS:
            return Space.of(self._snapshot(vectors), vectors)
        if space := imported_vectors(vectors, {"storage.endpoint": self._endpoint()}):
            return space
        raise InputError(
            f"there are no {vectors!r} vectors for this. Choose from: {', '.join(VECTORS)}, "
            "or a folder from `corpusmill import-vectors`"
        )

    @property
    def _local_hits(self) -> "LocalHits":
        return self._reader(self._new_local_hits)

    def _new_local_hits(self) -> "LocalHits":
        from corpusmill.graph.local_hits import LocalHits
        from corpusmill.graph.neighbours import Neighbours

        graph = Neighbours(self._snapshot())
        return LocalHits(graph, self._hits_settings, self._settings.search.links_per_host)

    @property
    def _searcher(self) -> Searcher:
        return self._reader(self._new_searcher)

    def _new_searcher(self) -> Searcher:
        return Searcher(self._snapshot("idf"), self._settings.search)

    def _reader(self, make: Callable[[], _Reader]) -> _Reader:
        """It is kept with all that it has read, until the blocks change."""
        if self._readers[0] is not (snapshot := self._snapshot()):
            self._readers = snapshot, {}
        kept = self._readers[1]
        if make.__name__ not in kept:
            kept[make.__name__] = make()
        return kept[make.__name__]

    def _snapshot(self, answering: str | None = None) -> Snapshot:
        snapshot = self._published().current()
        if answering:
            snapshot.warn_if_behind(answering)
        return snapshot

    def _published(self) -> UnderBlocks:
        root = self._storage.location
        if self._under_blocks is None:
            raise InputError(f"nothing is published in {root}. See why: corpusmill status {root}")
        return self._under_blocks


def _storage_of(root: Location, settings: Mapping[str, Any] | None) -> Storage:
    return Storage(absolute(root), endpoint_in(settings or {}))
