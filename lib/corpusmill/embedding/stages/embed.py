"""Embed documents with a pre-trained encoder. Reads documents; writes embeddings and the encoder.

Each slice of a segment is committed on its own, so a killed run keeps what it has finished. A text
that an earlier build has embedded, in a segment that has since changed, is copied.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.arrays import Array, to_lists, to_matrix, to_numpy
from corpusmill.corpus.document import Kind
from corpusmill.corpus.segments import Segment, full_texts, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.embedding.encoder import stored_encoder
from corpusmill.embedding.estimate import embedding_cost
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from corpusmill.embedding.tables import EMBEDDINGS, ENCODER_FILES
from corpusmill.index.tables import IDF
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_part, total_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_MIN_SLICE_ROWS, _MAX_SLICES = 256, 16


class _Slice(NamedTuple):
    segment: Segment
    start: int
    stop: int


class _Embedding(NamedTuple):
    tokens: int
    vectors: Array
    """A row for each passage. A text without tokens has none."""


@dataclass(frozen=True)
class _Embedder:
    files: StoredTable
    metadata: Json
    previous: StoredTable

    def __call__(self, threads: int, item: _Slice) -> Output:
        segment, start, stop = item
        rows = segment[DOCUMENTS].slice(start, stop, ["title", "text", "kind"])
        places = np.flatnonzero(to_numpy(rows["kind"]) <= Kind.EXTRACT)
        texts = full_texts(rows).take(places).to_pylist()
        hashes = [xxhash.xxh3_128_digest(text.encode()) for text in texts]
        known = self._known(hashes)
        new = {hash: text for hash, text in zip(hashes, texts, strict=True) if hash not in known}
        if new:
            made = stored_encoder(self.files, self.metadata, threads).documents(list(new.values()))
            each = np.split(made.vectors, np.searchsorted(made.text_numbers, range(1, len(new))))
            known |= zip(new, map(_Embedding, made.tokens, each), strict=True)
        embeddings = [known[hash] for hash in hashes]
        tokens = np.array([own.tokens for own in embeddings], int)
        sizes = np.array([len(own.vectors) for own in embeddings], int)
        stats = {"embedded": sum(len(known[hash].vectors) > 0 for hash in new)}
        if not sizes.any():
            return Output([], stats)
        columns = {
            "row": np.repeat(start + places, sizes),
            "passage": np.concatenate(list(map(np.arange, sizes))),
            "text_hash": pa.array(hashes, pa.binary(16)).take(np.repeat(range(len(sizes)), sizes)),
            "tokens": np.repeat(tokens, sizes),
            "vector": to_lists(np.vstack([own.vectors for own in embeddings if len(own.vectors)])),
        }
        return Output(write_table(self.files.storage, EMBEDDINGS, segment.name, **columns), stats)

    def _known(self, hashes: list[bytes]) -> dict[bytes, _Embedding]:
        """Look up the texts that the previous build embedded, by their hashes."""
        wanted = pa.array(hashes, pa.binary(16))
        found: dict[bytes, dict[int, Array]] = defaultdict(dict)
        lengths = {}
        for stored in self.previous.each_file():
            same = pc.is_in(stored.read(["text_hash"])[0], wanted)
            if pc.any(same).as_py():
                rows = stored.read().filter(same)
                keys = rows.select(["text_hash", "passage", "tokens"]).to_pylist()
                for key, vector in zip(keys, to_matrix(rows["vector"]), strict=True):
                    found[key["text_hash"]][key["passage"]] = vector
                    lengths[key["text_hash"]] = key["tokens"]
        return {h: _Embedding(lengths[h], np.array(list(own.values()))) for h, own in found.items()}


def _max_length(files: StoredTable, metadata: Json) -> int:
    """How many tokens of a document fit a window. It fails, before the work, if no query fits."""
    encoder = stored_encoder(files, metadata, 1)
    encoder.max_length("query")
    return encoder.max_length("document")


def _count(max_length: int | None, segment: Segment) -> dict[str, int]:
    """Count live documents and their tokens. Parts cannot, as they outlast a deletion."""
    rows = segment[EMBEDDINGS].read(["row", "passage", "tokens"])
    counted = segment.live()[to_numpy(rows["row"])] & (to_numpy(rows["passage"]) == 0)
    tokens = to_numpy(rows["tokens"])[counted]
    cut = tokens[tokens > max_length] - max_length if max_length else tokens[:0]
    return {
        "documents": len(tokens),
        "cut_documents": len(cut),
        "tokens": int(tokens.sum()),
        "cut_tokens": int(cut.sum()),
    }


def run(context: StageContext, settings: Settings) -> Output:
    storage = context.storage
    source = find_source(settings[EmbedSettings])
    cache_key = {"encoder": source.metadata["checksums"]}
    encoder = reuse_part(storage, "embed", cache_key, lambda: Output(source.write(storage)))
    files = StoredTable(storage, ENCODER_FILES, tuple(encoder.files))
    (max_length,) = context.executor.map(partial(_max_length, files), [source.metadata])
    embed = _Embedder(files, source.metadata, _reusable(context))

    # The prefix of queries changes no stored vector.
    stage_config = context.stage_config | {"encoder": source.metadata | {"query_prefix": ""}}
    slices, cache_keys = [], []
    for segment in segments_with(context.inputs, DOCUMENTS):
        fingerprint = content_fingerprint(segment[DOCUMENTS].files)
        for span in _spans(segment[DOCUMENTS].rows):
            slices.append(_Slice(segment, *span))
            cache_keys.append(stage_config | {"segment": fingerprint, "rows": span})
    done = context.find_parts(cache_keys)
    threads = context.executor.cores_of_each(max(done.count(None), 1))
    parts = context.make_parts(partial(embed, threads), slices, cache_keys, done)

    tables = Tables(storage, (*context.inputs.files, *files_of(parts)))
    cut_at = max_length if source.metadata["passages"] == "first" else None
    counts = context.executor.map(partial(_count, cut_at), segments_with(tables, EMBEDDINGS))
    names = ("documents", "cut_documents", "tokens", "cut_tokens")
    metrics = {name: sum(each[name] for each in counts) for name in names}
    made = [new for new, old in zip(parts, done, strict=True) if old is None]
    metrics["embedded"] = total_of(made, "embedded")
    warnings = []
    if metrics["cut_tokens"]:
        warnings.append(
            f"embed: {metrics['cut_documents']:,} of {metrics['documents']:,} documents are longer "
            f"than {source.metadata['max_tokens']} tokens, and "
            f"{metrics['cut_tokens'] / metrics['tokens']:.0%} of the text was cut. "
            "To embed it all, set embed.passages=all."
        )
    return Output(encoder.files + files_of(parts), {"embedding": metrics}, warnings)


def _spans(rows: int) -> list[tuple[int, int]]:
    """Cut a segment into a power of two of slices, so that its last tasks leave no core idle."""
    count = min(1 << (rows // _MIN_SLICE_ROWS).bit_length(), _MAX_SLICES)
    return list(pairwise(rows * at // count for at in range(count + 1)))


def _reusable(context: StageContext) -> StoredTable:
    """The earlier embeddings of the segments that are gone, or whose live rows have changed."""
    if context.previous is None:
        return StoredTable(context.storage, EMBEDDINGS, ())
    now = {(file.part, file.checksum) for file in context.inputs[LIVE].files}
    same = {f.part for f in context.previous.tables[LIVE].files if (f.part, f.checksum) in now}
    earlier = context.previous.tables[EMBEDDINGS]
    return earlier.only(file for file in earlier.files if file.part not in same)


def _also_depends_on(settings: Settings) -> Json:
    """Find the model. A missing extra is refused here, and not in `validate`.

    A build that leaves `embed` out calls only this, and passes over an error of ours.
    """
    return {"encoder": find_source(settings[EmbedSettings]).metadata}


STAGE = Stage(
    name="embed",
    version=1,
    also_depends_on=_also_depends_on,
    # Dense search lists its results through the index, and hybrid search ranks by it.
    reads=(DOCUMENTS, LIVE, IDF),
    writes=(EMBEDDINGS, ENCODER_FILES),
    run=run,
    exact=False,
    runs="when named",  # it needs an extra, a download and hours
    also_sees=(EmbedSettings,),
    shown_stats=("embedding",),
    incremental=True,
    estimate=embedding_cost,
)
