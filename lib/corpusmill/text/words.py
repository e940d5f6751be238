"""What a word is. Queries use this directly; the compiled tokenizer must agree with it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from unicode_segmentation_rs import unicode_words

from corpusmill.errors import CorpusmillError
from corpusmill.registry import plugin_versions, provided
from corpusmill.store.records import Json
from corpusmill.text.normal_form import normalise
from corpusmill.text.scripts import dictionary_segments, split_at_runs
from corpusmill.text.settings import TextSettings

CHUNK = r"[^ \t\n\r\v\f]+"
"""A run of text between ASCII whitespace, which no word of any tokenizer spans."""


@dataclass(frozen=True)
class WordSplitter:
    """A tokenizer of a plug-in, for `text.tokenizer`. No word spans whitespace."""

    name: str
    split: Callable[[str], Iterable[str]]
    """From a run of normalised text between two spaces to its words, as parts of it in order.

    A build calls it once for each distinct run in a batch, and not for each token.
    """


def well_formed(text: str) -> str:
    """In an ASCII locale, the UTF-8 bytes of an argument arrive as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()


def words(text: str, settings: TextSettings) -> list[str]:
    text = well_formed(text)
    if settings.tokenizer == "whitespace":
        return re.findall(CHUNK, text)
    chunks = normalise(text, settings).split()
    if settings.splits_chunks:
        return [chunk[start:end] for chunk in chunks for start, end in word_spans(chunk, settings)]
    if settings.is_multilingual:
        return [word for chunk in chunks for word in _words_of_any_script(chunk)]
    return [word for chunk in chunks for word in unicode_words(chunk)]


def _words_of_any_script(chunk: str) -> list[str]:
    found: list[str] = []
    for number, part in enumerate(split_at_runs(chunk)):
        is_run = number % 2
        found += filter(unicode_words, dictionary_segments(part)) if is_run else unicode_words(part)
    return found


def word_spans(chunk: str, settings: TextSettings) -> list[tuple[int, int]]:
    """Where each word starts and ends in a chunk, which is a run of text between whitespace."""
    if settings.tokenizer == "regex":
        return [match.span() for match in re.finditer(settings.pattern, chunk) if match[0]]
    spans, end = [], 0
    for word in filter(None, provided("tokenizers")[settings.tokenizer].split(chunk)):
        start = chunk.find(word, end)
        if start < 0:
            raise CorpusmillError(
                f"the tokenizer {settings.tokenizer} gave {word[:50]!r} for {chunk[:50]!r}. "
                "Words must be parts of the text, in order and without overlap."
            )
        end = start + len(word)
        spans.append((start, end))
    return spans


def tokenizer_versions(settings: TextSettings) -> Json:
    """What dictionaries or a plug-in's tokenizer add to the cache key of a stage that uses them."""
    if settings.is_multilingual:
        from importlib.metadata import version  # a query starts faster without it

        return {"dictionaries": version("icu4py")}
    versions = plugin_versions("tokenizers", [settings.tokenizer])
    return {"tokenizers": versions} if versions else {}
