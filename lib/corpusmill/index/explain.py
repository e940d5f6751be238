"""Showing what each step of analysis makes of a text, with the tokenizer that builds use."""

import numpy as np
import pyarrow as pa

from corpusmill.index.analyzer import Analyzer
from corpusmill.ingest.language_detection import detect_language
from corpusmill.kernels.strings import take
from corpusmill.store.records import Json
from corpusmill.text.normal_form import normalise
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.text.words import well_formed


def explain(analyzer: Analyzer, text: str, language: str | None) -> Json:
    """Analyze a text as a document in this language is, or in the one that is detected."""
    text = well_formed(text)
    language = language or detect_language(text).language
    analyzer = analyzer.in_language(language)
    tokenizer = Tokenizer(analyzer.text)
    cut = tokenizer.tokenize(pa.array([text], pa.string()))
    tokens = take(tokenizer.dictionary.strings(), cut.codes).to_pylist()
    steps = analyzer.steps(tokens)
    terms, stop = analyzer.terms_after(steps)
    dropped = [flag and not analyzer.index.stop_postings for flag in stop]
    sentences = np.repeat(np.arange(len(cut.sentence_lengths)) + 1, cut.sentence_lengths)
    columns = {
        "sentence": sentences.tolist(),
        "token": tokens,
        "equivalent": steps.normalised,
        "stop": stop,
        "lemma" if analyzer.index.lemmas else "stem": steps.stems,
        "term": [None if gone else term for term, gone in zip(terms, dropped, strict=True)],
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if analyzer.text.tokenizer != "whitespace":
        text = normalise(text, analyzer.text)
    return {"normalised": text, "language": language, "tokens": rows}
