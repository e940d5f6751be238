"""Time the embed stage beside a bare, length-sorted ONNX Runtime loop on the same cores."""

import numpy as np

import corpusmill
from benchmarks.harness import alone, timed
from corpusmill.arrays import to_matrix
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

BATCH = 8


def time_corpusmill(corpus, root, tokens):
    with open_executor(SparkSettings()):
        corpusmill.build(corpus, root, stages="idf")
        built = corpusmill.build(out=root, stages="embed", settings={"embed.max_tokens": tokens})
    return built["stages"]["embed"]["seconds"]


def time_bare_loop(texts, tokens):
    import onnxruntime
    from tokenizers import Padding, Tokenizer, Truncation

    paths = find_source(EmbedSettings()).paths
    session = onnxruntime.InferenceSession(paths["model"])
    tokenizer = Tokenizer.from_file(str(paths["tokenizer"]))
    tokenizer.padding, tokenizer.truncation = Padding(), Truncation(tokens)
    encode, vectors = tokenizer.compile().encode_batch, {}

    def loop():
        order = np.argsort([len(each.ids) for each in encode(texts, padding=None)])
        for batch in np.array_split(order, len(texts) // BATCH):
            encoded = encode([texts[at] for at in batch])
            ids, mask = (
                np.array([getattr(e, n) for e in encoded]) for n in ("ids", "attention_mask")
            )
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            sums = np.einsum("bt,btd->bd", mask.astype(np.float32), session.run(None, given)[0])
            vectors.update(zip(batch, sums / np.linalg.norm(sums, axis=1)[:, None], strict=True))

    return timed(loop)[0], np.array([vectors[at] for at in range(len(texts))])


def run(bench):
    root, source, tokens = f"{bench.work}/root", f"{bench.data}/nfcorpus", 8 if bench.small else 256
    own, corpus = alone(time_corpusmill, source, root, tokens), corpusmill.open(root)
    texts = [f"{row['title']} {row['text']}" for row in corpus.table("documents").to_pylist()]
    bare, vectors = alone(time_bare_loop, texts, tokens)
    assert (vectors * to_matrix(corpus.table("embeddings")["vector"])).sum(axis=1).min() > 0.9999
    files = {"topics": f"{source}/queries.jsonl", "qrels": f"{source}/qrels/test.tsv"}
    scores = corpusmill.evaluate(root, **files, models=["dense", "hybrid"])
    print(
        f"{len(texts) / own:.1f} documents a second, the bare loop {len(texts) / bare:.1f}:",
        end=" ",
    )
    print(f"{bare / own:.2f}. The vectors agree.")
    for name, found in scores.items():
        print(name, *(f"{key} {found[key]:.4f}" for key in ("AP", "nDCG@10", "query_ms")))
