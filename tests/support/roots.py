"""Building roots, and reading their tables as ids and words, whatever the segments are."""

import json
import math
from collections import defaultdict
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa

import corpusmill
from corpusmill.index.search_keys import KEY_MARK
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at

DEMO = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"
INDEX_TABLES = ("documents", "sentences", "postings", "lengths", "idf")
WORD_TABLES = ("vocabulary", "ngrams", "cooccurrence", "marginals", "ppmi")
GRAPH_TABLES = ("edges", "degrees", "pagerank", "hits")
ALL_TABLES = (*INDEX_TABLES, *WORD_TABLES, *GRAPH_TABLES)
LATER = {"input.same_id": "later"}
"""For input in which a later record is a new version of an earlier one."""


def read_jsonl(path):
    return map(json.loads, pa.input_stream(path).read().splitlines())


def demo_records():
    return list(read_jsonl(DEMO))


def texts(*bodies):
    """Records with the ids 0, 1 and so on."""
    return [{"id": str(number), "text": body} for number, body in enumerate(bodies)]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def build_files(spark, folder, files, **options):
    """Write the files to `folder/input`, and build `folder/root` from them."""
    corpusmill.build(write_files(folder / "input", files), folder / "root", spark=spark, **options)
    return corpusmill.open(folder / "root")


def build_records(spark, folder, records, **options):
    return build_files(spark, folder, {"records.jsonl": jsonl(records)}, **options)


def stages_that(state, result):
    return [name for name, step in result["stages"].items() if step["state"] == state]


def stage_stats(root, stage):
    return latest_snapshot(storage_at(str(root))).manifest(stage).output.stats


def scores(answer, key="id"):
    return {row[key]: row["score"] for row in answer}


def rows(corpus, table, *columns):
    stored = corpus.table(table)
    return zip(*(stored[column].to_pylist() for column in columns), strict=True)


def assert_same(actual, expected, tables, tolerance=1e-11):
    """Floats may differ by the tolerance, and nothing else at all. A failure shows a few rows."""
    for name in tables:
        found, wanted = getattr(actual, name), getattr(expected, name)
        assert wanted, f"{name} should have rows to compare"
        wrong = [
            key for key, value in wanted.items() if not _near(found.get(key), value, tolerance)
        ]
        wrong += [key for key in found if key not in wanted]
        shown = "\n".join(f"{k}: {found.get(k)} != {wanted.get(k)}"[:500] for k in wrong[:5])
        assert not wrong, f"{len(wrong)} of {len(wanted)} rows of {name} differ:\n{shown}"


def _near(a, b, tolerance):
    if a == b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return all(_near(x, y, tolerance) for x, y in zip(a, b, strict=True))
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, abs_tol=tolerance)


def _unique(pairs):
    pairs = list(pairs)
    table = dict(pairs)
    assert len(table) == len(pairs), "a key has several rows"
    return table


class Decoded:
    """The live rows of a snapshot, in the shapes of `tests.support.plain.Plain`."""

    def __init__(self, corpus):
        self.corpus = corpus

    def _rows(self, table, *columns):
        return rows(self.corpus, table, *columns)

    def _by_segment(self, table, *columns):
        grouped = defaultdict(list)
        for segment, *values in self._rows(table, "segment", *columns):
            grouped[segment].append(values if len(values) > 1 else values[0])
        return grouped

    @cached_property
    def _ids(self):
        states = {
            (s, row): state for s, row, state in self._rows("live", "segment", "row", "state")
        }
        listed = self._rows("documents", "segment", "row", "id")
        states |= dict.fromkeys(self._rows("dropped", "segment", "row"), "dropped")
        return {(s, row): id for s, row, id in listed if states[s, row] == "live"}

    def _of_documents(self, table, *columns):
        return _unique(
            (self._ids[segment, row], tuple(values))
            for segment, row, *values in self._rows(table, "segment", "row", *columns)
            if (segment, row) in self._ids
        )

    @cached_property
    def documents(self):
        return self._of_documents("documents", "title", "text")

    @cached_property
    def lengths(self):
        return self._of_documents("lengths", "length", "max_tf")

    @cached_property
    def sentences(self):
        words, tokens = self._by_segment("dictionary", "word"), self._by_segment("tokens", "code")
        found = defaultdict(list)
        for segment, listed in self._by_segment("sentences", "row", "field", "length").items():
            codes = iter(tokens[segment])
            for row, field, length in listed:
                sentence = [words[segment][code] for code in islice(codes, length)]
                if (segment, row) in self._ids:
                    found[self._ids[segment, row], field].append(sentence)
        return dict(found)

    @cached_property
    def postings(self):
        return _unique(self._postings())

    def _postings(self):
        all_postings = self._by_segment("postings", "row", "field", "tf")
        all_positions = self._by_segment("positions", "position")
        for segment, terms in self._by_segment("terms", "term", "stop", "postings").items():
            postings, positions = iter(all_postings[segment]), iter(all_positions[segment])
            for term, stop, count in terms:
                for row, field, tf in islice(postings, count):
                    places = list(islice(positions, tf))
                    if (segment, row) in self._ids and not term.startswith(KEY_MARK):
                        yield ((term, stop), self._ids[segment, row], field), places

    @cached_property
    def idf(self):
        listed = self._rows("idf", "term", "stop", "df", "cf", "idf")
        return _unique((row[:2], row[2:]) for row in listed)

    @cached_property
    def norms(self):
        return {id: norm for id, (norm,) in self._of_documents("norms", "norm").items()}

    @cached_property
    def anchor_postings(self):
        listed = self._rows("anchor_postings", "term", "stop", "segment", "row", "tf")
        return _unique(((row[:2], self._ids[row[2:4]]), row[4]) for row in listed)

    @cached_property
    def anchor_lengths(self):
        """Without those that are 0."""
        listed = self._rows("anchor_lengths", "segment", "row", "length")
        return _unique((self._ids[row[:2]], row[2]) for row in listed if row[2])

    @cached_property
    def vocabulary(self):
        return _unique((row[0], row[1:]) for row in self._rows("vocabulary", "word", "id", "count"))

    @cached_property
    def words(self):
        """By id. The sentence markers, -2 and -1, stand for themselves."""
        return [*self.corpus.table("vocabulary")["word"].to_pylist(), -2, -1]

    @cached_property
    def ngrams(self):
        return _unique(
            (tuple(self.words[id] for id in row[:n]), row[n:])
            for n in range(1, 7)
            for row in self._rows(
                f"ngrams_{n}", *(f"w{at + 1}" for at in range(n)), "count", "score"
            )
        )

    def _pairs(self, table, column):
        listed = self._rows(table, "word", "context", column)
        return _unique(((self.words[w], self.words[c]), value) for w, c, value in listed)

    @cached_property
    def cooccurrence(self):
        return self._pairs("cooccurrence", "count")

    @cached_property
    def marginals(self):
        return _unique((self.words[w], n) for w, n in self._rows("marginals", "word", "total"))

    @cached_property
    def ppmi(self):
        """Without the pairs at which only rounding lifts a PMI of 0."""
        return {pair: bits for pair, bits in self._pairs("ppmi", "ppmi").items() if bits > 1e-12}

    @cached_property
    def _nodes(self):
        return dict(self._rows("nodes", "node", "id"))

    @cached_property
    def document_nodes(self):
        """For each row that has a node, its id and that of the node."""
        listed = self._rows("document_nodes", "segment", "row", "node")
        return _unique((self._ids[row[:2]], self._nodes[row[2]]) for row in listed if row[2] != -1)

    @cached_property
    def edges(self):
        listed = self._rows("edges", "source", "target")
        return _unique(((self._nodes[s], self._nodes[t]), 1) for s, t in listed)

    @cached_property
    def degrees(self):
        listed = self._rows("degrees", "node", "in_degree", "out_degree")
        return _unique((self._nodes[row[0]], row[1:]) for row in listed)

    @cached_property
    def pagerank(self):
        return _unique(self._rows("pagerank", "id", "pagerank"))

    @cached_property
    def hits(self):
        return _unique((row[0], row[1:]) for row in self._rows("hits", "id", "authority", "hub"))
