from itertools import islice

import pyarrow as pa

from corpusmill.text.tokenizer import Tokenizer


def sentences_of(texts, settings):
    """For each text, its sentences as lists of words, from the compiled tokenizer."""
    tokenizer = Tokenizer(settings)
    batch = tokenizer.tokenize(pa.array(texts, pa.string()))
    dictionary = tokenizer.dictionary.strings().to_pylist()
    tokens = (dictionary[code] for code in batch.codes.tolist())
    found = [[] for _ in texts]
    for text, length in zip(batch.sentence_texts, batch.sentence_lengths, strict=True):
        found[text].append(list(islice(tokens, length)))
    assert next(tokens, None) is None
    return found
