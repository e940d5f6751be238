"""A model's answers for some texts, as columns. One text and a corpus take the same way."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import offsets_of
from corpusmill.classify.model import LinearModel
from corpusmill.classify.spans import marks_entities, spans
from corpusmill.classify.tokens import cut_texts


def predicted_columns(model: LinearModel, texts: pa.Array) -> dict[str, pa.Array]:
    outputs = model.outputs
    if outputs.task == "tags":
        return {"spans": _spans(model, texts.to_pylist())}
    found = model.predictions(texts)
    each = pa.StructArray.from_arrays(list(found.T), outputs.names)
    if outputs.task == "values":
        return {"values": each}
    if outputs.task == "labels":
        labels = pa.array(map(sorted, outputs.decided(found)), pa.list_(pa.string()))
        return {"labels": labels, "probabilities": each}
    label = pa.array(outputs.decided(found), pa.string())
    return {"label": label, "probability": pa.array(found.max(axis=1)), "probabilities": each}


def _spans(model: LinearModel, texts: list[str]) -> pa.Array:
    cut, names = cut_texts(texts), model.outputs.names
    tags = model.predictions(cut.sentences).argmax(axis=1)
    firsts, lasts, kinds = spans(names, tags, cut.sentences.lengths, marks_entities(names))
    owners, starts, ends = cut.owners[firsts], cut.starts[firsts], cut.ends[lasts]
    if (firsts == lasts).all():
        spelt = cut.sentences.words.take(firsts)
    else:
        spelt = pa.array([texts[o][s:e] for o, s, e in zip(owners, starts, ends, strict=True)])
    columns = [spelt, pa.array(kinds, pa.string()), starts, ends]
    offsets = offsets_of(np.bincount(owners, minlength=len(texts)))
    fields = pa.StructArray.from_arrays(columns, ["text", "type", "start", "end"])
    return pa.ListArray.from_arrays(offsets, fields)
