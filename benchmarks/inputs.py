"""The Parquet files that ordinary Spark code starts from, made from a built root."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import corpusmill


def export(root, folder, most_documents=None):
    """Documents and tokenized sentences, a file of each for every segment."""
    corpus = corpusmill.open(root)
    tables = {n: corpus.table(n) for n in ("documents", "sentences", "tokens", "word_ids")}
    words = corpus.table("vocabulary")["word"].combine_chunks()
    for name in ("documents", "sentences"):
        Path(folder, name).mkdir(parents=True)
    for number, segment in enumerate(pc.unique(tables["documents"]["segment"]).to_pylist()):
        own = {name: rows.filter(pc.field("segment") == segment) for name, rows in tables.items()}
        documents = own["documents"].slice(0, most_documents)
        numbers = pa.array((number << 32) + np.arange(len(documents)))
        documents = documents.select(["id", "title", "text"]).append_column("document", numbers)
        pq.write_table(documents, f"{folder}/documents/{number}.parquet")

        row, field, length = (own["sentences"][c].to_numpy() for c in ("row", "field", "length"))
        kept = (field == 0) & (row < len(documents))
        codes = own["tokens"]["code"].to_numpy()[np.repeat(kept, length)]
        ids = pa.array(own["word_ids"]["id"].to_numpy()[codes], pa.int32())
        offsets = pa.array(np.append(0, np.cumsum(length[kept])), pa.int32())
        lists = {"ids": ids, "words": words.take(ids)}
        sentences = {name: pa.ListArray.from_arrays(offsets, flat) for name, flat in lists.items()}
        pq.write_table(pa.table(sentences), f"{folder}/sentences/{number}.parquet")
