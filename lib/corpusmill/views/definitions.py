"""Each view as SQL that both DuckDB and Spark run. A name in braces is a stored table."""

from dataclasses import dataclass, replace
from string import Formatter

from corpusmill.errors import InputError
from corpusmill.lm.settings import MAX_ORDER
from corpusmill.lm.spelling import MARKERS


@dataclass(frozen=True)
class View:
    stage: str
    description: str
    sql: str

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(name for _, name, *_ in Formatter().parse(self.sql) if name))


def _live(alias: str) -> str:
    same = f"l.segment = {alias}.segment AND l.row = {alias}.row"
    return f"JOIN {{live}} l ON {same} AND l.state = 'live'"


def _by_document(table: str, columns: str) -> str:
    join = "JOIN {documents} d ON d.segment = t.segment AND d.row = t.row"
    return f"SELECT d.id, {columns} FROM {{{table}}} t {_live('t')} {join}"


def _ngrams(table: str, vocabulary: str, order: int, columns: str) -> str:
    places, markers = (
        range(1, order + 1),
        " ".join(f"WHEN {id} THEN '{m}'" for id, m in MARKERS.items()),
    )
    words = (f"CASE t.w{n} {markers} ELSE v{n}.word END AS w{n}" for n in places)
    joins = (f"LEFT JOIN {{{vocabulary}}} v{n} ON v{n}.id = t.w{n}" for n in places)
    return f"SELECT {', '.join(words)}, {columns} FROM {{{table}_{order}}} t {' '.join(joins)}"


def _pairs(table: str, names: str, first: str, second: str, columns: str) -> str:
    """`names` is a table with `word` by `id`, or with `id` by `node`."""
    shown, key = ("word", "id") if names == "vocabulary" else ("id", "node")
    return (
        f"SELECT a.{shown} AS {first}, b.{shown} AS {second}{columns} FROM {{{table}}} t "
        f"JOIN {{{names}}} a ON a.{key} = t.{first} JOIN {{{names}}} b ON b.{key} = t.{second}"
    )


def _documents(columns: str) -> str:
    return f"SELECT {columns} FROM {{documents}} d {_live('d')}"


def _cooccurrence(scale: int) -> str:
    count = "t.count" if scale == 1 else f"t.count / {scale}"
    return _pairs("cooccurrence", "vocabulary", "word", "context", f", {count} AS count")


def _graph(prefix: str, of: str, stages: tuple[str, str, str]) -> dict[str, View]:
    nodes, (graph, pagerank, hits) = f"{prefix}nodes", stages
    degrees = f"SELECT n.id, t.in_degree, t.out_degree FROM {{{prefix}degrees}} t"
    return {
        f"{prefix}edges": View(
            graph,
            f"`source`, `target` {of}",
            _pairs(f"{prefix}edges", nodes, "source", "target", ""),
        ),
        f"{prefix}degrees": View(
            graph,
            f"`id`, `in_degree`, `out_degree` {of}",
            f"{degrees} JOIN {{{nodes}}} n ON n.node = t.node",
        ),
        f"{prefix}pagerank": View(
            pagerank, f"`id`, `pagerank` {of}", f"SELECT id, pagerank FROM {{{prefix}pagerank}}"
        ),
        f"{prefix}hits": View(
            hits,
            f"`id`, `authority`, `hub` {of}",
            f"SELECT id, authority, hub FROM {{{prefix}hits}}",
        ),
    }


def _as_stored(stage: str, table: str, description: str, columns: str = "*") -> dict[str, View]:
    return {table: View(stage, description, f"SELECT {columns} FROM {{{table}}}")}


_ORDERS = range(1, MAX_ORDER + 1)
VIEWS = {
    "documents": View(
        "ingest",
        "`id`, `title`, `text`, `url`, `date`, `language` and the other fields",
        _documents("d.*"),
    ),
    **_as_stored(
        "ingest",
        "duplicates",
        "`id`, `representative`, `reason`, `file`, `position`",
        "id, representative, reason, file, position",
    ),
    **_as_stored("ingest", "rejects", "As stored"),
    **_as_stored("tokenize", "sentences", "`id`, `field`, and `words` as a list"),
    **_as_stored("index", "postings", "`term`, `stop`, `id`, `field`, `tf`"),
    "lengths": View(
        "index", "`id`, `length`, `max_tf`", _by_document("lengths", "t.length, t.max_tf")
    ),
    **_as_stored("idf", "idf", "`term`, `stop`, `df`, `cf`, `idf`"),
    "norms": View("norms", "`id`, `norm`", _by_document("norms", "t.norm")),
    "anchor_postings": View(
        "anchors",
        "`id`, `term`, `stop`, `tf`",
        _by_document("anchor_postings", "t.term, t.stop, t.tf"),
    ),
    **_graph("", "of pages", ("graph", "pagerank", "hits")),
    **_graph("host_", "of hosts", ("hosts",) * 3),
    **_graph("domain_", "of domains", ("domains",) * 3),
    "weighted_edges": View(
        "graph",
        "`source`, `target`, `weight`",
        _pairs("weighted_edges", "nodes", "source", "target", ", t.weight"),
    ),
    **{
        name: View(
            "citations",
            "`node`, `other`, `count`",
            _pairs(name, "nodes", "node", "other", ", t.count"),
        )
        for name in ("cocitation", "coupling")
    },
    **_as_stored("impact", "impact", "As stored"),
    **_as_stored("vocabulary", "vocabulary", "`word`, `count`", "word, count"),
    **{
        f"ngrams_{n}": View(
            "ngrams",
            "`w1` and so on, `count`, `score`",
            _ngrams("ngrams", "vocabulary", n, "t.count, t.score"),
        )
        for n in _ORDERS
    },
    **{
        f"lm_{n}": View(
            "lm",
            "`w1` and so on, `log10_prob`, `log10_backoff`",
            _ngrams("lm", "lm_vocabulary", n, "t.log10_prob, t.log10_backoff"),
        )
        for n in _ORDERS
    },
    "cooccurrence": View(
        "cooccurrence",
        "`word`, `context`, and `count` as `ppmi` shows it",
        _cooccurrence(1),
    ),
    "ppmi": View(
        "ppmi",
        "`word`, `context`, `ppmi`",
        _pairs("ppmi", "vocabulary", "word", "context", ", t.ppmi"),
    ),
    **{
        f"{kind}_vectors": View(
            kind, "`word`, `rank`, `vector`", f"SELECT * FROM {{{kind}_vectors}}"
        )
        for kind in ("svd", "word2vec", "glove")
    },
    "embeddings": View(
        "embed", "`id`, `passage`, `vector`", _by_document("embeddings", "t.passage, t.vector")
    ),
}


def view_named(name: str) -> View:
    if name not in VIEWS:
        raise InputError(f"there is no view {name!r}. Choose from: {', '.join(VIEWS)}")
    return VIEWS[name]


def fitted(name: str, document_columns: list[str], scale: int) -> View:
    """With one snapshot's columns, which are quoted as Spark quotes them, and scale of counts."""
    columns = ", ".join(f"d.`{column}`" for column in document_columns if column)
    own = {"documents": _documents(columns), "cooccurrence": _cooccurrence(scale)}
    return replace(VIEWS[name], sql=own.get(name, VIEWS[name].sql))
