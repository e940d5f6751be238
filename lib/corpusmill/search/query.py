"""Parsing a ranked query into clauses. Any text is a valid query."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.reader import IndexReader
from corpusmill.search.clauses import Clause, Languages
from corpusmill.search.readings import ClauseReader, Words
from corpusmill.search.web.other_forms import parts_of_name, with_long_form
from corpusmill.store.memo import Memo
from corpusmill.text.normal_form import normalise
from corpusmill.text.scripts import HAN, characters, split_at_runs
from corpusmill.text.words import well_formed, words

_CLAUSES_KEPT = 1 << 15
_SHORT_RUN = 3
"""So many characters without a space are most likely one word, though the dictionary lacks it."""


class QueryParser:
    """Reads queries in every language of an index, or in those that a search is narrowed to."""

    def __init__(self, index: IndexReader, languages: Languages = ()) -> None:
        self.index, self.languages = index, languages
        self._text = index.analyzer.text
        self.searched = list(languages)
        self.analyzers = {index.analyzer: self.searched}
        """Each with the searched languages whose documents it analyzed."""
        if index.languages:
            self.searched = [each for each in index.languages if not languages or each in languages]
            self.analyzers = index.analyzer.by_language(self.searched)
        self.clauses = Memo(ClauseReader(index, self.analyzers).clauses_of, _CLAUSES_KEPT)
        """The clause of words in a row."""
        self._forms = lru_cache(_CLAUSES_KEPT)(self._with_other_forms)

    @cached_property
    def _with_phrases(self) -> list[Analyzer]:
        return [analyzer for analyzer in self.analyzers if analyzer.synonyms.phrases]

    def parse(self, query: str, with_other_forms: bool = False) -> Counter[Clause]:
        """Count the clauses of a query. They come in its order, but for scripts without spaces."""
        return self.parse_each([query], with_other_forms)[0]

    def parse_each(self, queries: list[str], with_other_forms: bool) -> list[Counter[Clause]]:
        """Parse many queries. Each language analyzes the new words of all of them at once."""
        every = list(map(self._spans_of_query, queries))
        self.clauses.learn(span for spans in every for span in spans)
        if with_other_forms:
            found = ([clause for span in spans for clause in self._forms(span)] for spans in every)
        else:
            found = ([self.clauses[span] for span in spans] for spans in every)
        return list(map(self._counted, found))

    def _spans_of_query(self, query: str) -> list[Words]:
        parts = self._split(query)
        spans = [span for part in parts[::2] for span in self._spans(words(part, self._text))]
        for run in parts[1::2]:
            spans += self._spans_of_run(words(run, self._text))
        return spans

    def _with_other_forms(self, span: Words) -> list[Clause]:
        if len(span) > 1:
            return [self.clauses[span]]
        every = [span[0], *parts_of_name(span[0])]
        return [with_long_form(self.index, word, self.clauses[word,]) for word in every]

    def _counted(self, clauses: list[Clause]) -> Counter[Clause]:
        """Count as `without_stop_words` does, for clauses that cover every searched language.

        One that is a stop word nowhere gives each language some content, so no stop word counts.
        """
        if all(clause.is_ever_stop for clause in clauses):
            return self.without_stop_words(clauses)
        return Counter([clause.content for clause in clauses if clause.content.readings])

    def without_stop_words(self, clauses: list[Clause]) -> Counter[Clause]:
        """Count the clauses. In each language, stop words count only if there is nothing else."""
        if not any(clause.is_ever_stop for clause in clauses):
            return Counter(clauses)
        content = [clause.content for clause in clauses if clause.content.readings]
        if not content:
            return Counter(clauses)
        with_content = [reading.languages for clause in content for reading in clause.readings]
        contentless = () if () in with_content else set(self.searched).difference(*with_content)
        if not contentless:
            return Counter(content)
        shortened = (_with_stop_words_in(clause, sorted(contentless)) for clause in clauses)
        return Counter(clause for clause in shortened if clause.readings)

    def _split(self, query: str) -> list[str]:
        """Split a query into other text and runs of letters without spaces, in turn."""
        if query.isascii() or self._text.tokenizer not in ("multilingual", "unicode"):
            return [query]
        text = normalise(well_formed(query), self._text)
        if self._text.is_multilingual:
            return split_at_runs(text)
        return re.split(f"([{HAN}]{{2,}})", text)

    def _spans(self, found: list[str]) -> Iterator[Words]:
        """Group words, taking at each position the longest phrase that has synonyms."""
        if not self._with_phrases:
            yield from zip(found)
            return
        known = [(each.synonyms.phrases, each.term_list(found)) for each in self._with_phrases]
        longest = max((len(phrase) for phrases, _ in known for phrase in phrases), default=1)
        at = 0
        while at < len(found):
            end = min(at + longest, len(found))
            while end > at + 1 and not any(tuple(t[at:end]) in phrases for phrases, t in known):
                end -= 1
            yield tuple(found[at:end])
            at = end

    def _spans_of_run(self, found: list[str]) -> list[Words]:
        """Return each word of a run and each two in a row, so that the query's order ranks first.

        A dictionary leaves single characters of a word that it lacks. Those count only in pairs.
        """
        if not self._text.is_multilingual:  # it has no dictionary, and a run is a phrase
            return [tuple(found)] if found else []
        spans = list(self._spans(found))
        sizes = [len(characters("".join(span))) for span in spans]
        stop = [self.clauses[span].is_stop for span in spans]
        pairs, fragments, size = [], set[int](), sum(sizes)
        for left, right in pairwise(range(len(spans))):
            if size == 2 or not (stop[left] or stop[right]):
                pairs.append(spans[left] + spans[right])
                if size <= _SHORT_RUN or sizes[left] == sizes[right] == 1:
                    fragments.update((left, right))
        return [span for at, span in enumerate(spans) if at not in fragments] + pairs


def _with_stop_words_in(clause: Clause, languages: list[str]) -> Clause:
    kept = []
    for reading in clause.readings:
        if not reading.stop:
            kept.append(reading)
        elif still := tuple(filter(reading.applies_to, languages)):
            kept.append(reading.only_in(still))
    return Clause(tuple(kept))
