"""Invert short texts that describe a document, into rows that a shuffle can sum.

Term and document together are the key, so neither a common word nor a popular page gathers in one
place.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import LANGUAGE_NUMBERS
from corpusmill.index.term_codes import TermCoder, codes_by_language
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.text.tokenizer import Tokenizer

COUNTS = ("links", "votes", "headings", "url")


@dataclass(frozen=True)
class Inverter:
    analyzer: Analyzer
    documents: int
    """The rows of all segments."""

    def invert(self, texts: Column, targets: Array, **weights: Array) -> Rows:
        """Rows of `term`, `stop`, `document` and all `COUNTS`.

        An occurrence adds the weights of its text, which are whole numbers and named as counts.
        """
        tokenizer = Tokenizer(self.analyzer.text)
        tokens = tokenizer.tokenize_all([contiguous(texts)])
        documents, languages = np.divmod(targets, LANGUAGE_NUMBERS)
        dictionary, lengths = tokenizer.dictionary.strings(), tokens.sentence_lengths
        words, codes = codes_by_language(
            self.analyzer, dictionary, tokens.codes, languages[tokens.sentence_texts], lengths
        )
        numbered = TermCoder(with_keys=False).codes(words)
        term = numbered.term_of_code[codes].astype(np.int64)
        text = np.repeat(tokens.sentence_texts, lengths)[term >= 0]
        pairs = term[term >= 0] * self.documents + documents[text]
        pairs, pair_of = np.unique(pairs, return_inverse=True)
        term, document = np.divmod(pairs, self.documents)

        counts = dict.fromkeys(COUNTS, np.zeros(len(pairs), np.int64))
        for name, weight in weights.items():
            counts[name] = np.bincount(pair_of, weight[text]).astype(np.int64)
        return Rows.presorted(
            self._keys(numbered.terms, numbered.stop, term, document),
            term=take(numbered.terms, term),
            stop=numbered.stop[term],
            document=document,
            **counts,
        )

    def _keys(self, terms: pa.Array, stop: Array, term: Array, document: Array) -> pa.Array:
        """A term may hold any byte. With zeros escaped, keys sort as term, stop and document do."""
        endings = pc.if_else(to_arrow(stop), "\0\0s", "\0\0")
        escaped = pc.replace_substring(terms, "\0", "\0\1")
        escaped = pc.binary_join_element_wise(escaped, endings, "")
        digits = pc.utf8_lpad(to_arrow(document).cast(pa.string()), len(str(self.documents)), "0")
        return pc.binary_join_element_wise(take(escaped, term), digits, "")
