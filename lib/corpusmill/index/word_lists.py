"""Reading the stop words and synonyms that the settings name. The index's manifest keeps them."""

import re
from collections import Counter

from corpusmill.errors import InputError
from corpusmill.index.language_rules import RULES_VERSION
from corpusmill.index.settings import AUTO, IndexSettings
from corpusmill.index.spelling import normalise_spelling
from corpusmill.index.stemmers import lemmatizer
from corpusmill.index.stop_words import STOP_WORDS
from corpusmill.index.synonyms import read_synonyms
from corpusmill.io.text_files import read_text_file
from corpusmill.pipeline.settings import Settings
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words

# Snowball's lists mark comments with a bar, and most others with a hash.
_NO_ENTRY = re.compile(r"[#|].*|^sep=.$|^```.*")
_LIST_HEADER = re.compile(r"(stop[ _-]?)?(words?|terms?)", re.IGNORECASE)


def word_lists(text: TextSettings, index: IndexSettings, endpoint: str | None = None) -> Json:
    lists: Json = {"stop_words": _stop_words(text, index, endpoint), "synonyms": []}
    if index.by_language:
        lists["language_rules"] = RULES_VERSION
    if index.synonyms:
        lists["synonyms"] = read_synonyms(index.synonyms, endpoint)
    if index.lemmas:
        from importlib.metadata import version

        lemmatizer(index.lemmas)
        lists["simplemma_version"] = version("simplemma")
    return lists


def configured_word_lists(settings: Settings) -> Json:
    endpoint = settings[StorageSettings].endpoint
    return word_lists(settings[TextSettings], settings[IndexSettings], endpoint)


def _stop_words(text: TextSettings, index: IndexSettings, endpoint: str | None) -> list[str]:
    if index.stopwords in (AUTO, "none", "english"):
        return STOP_WORDS["en"].split() if index.stopwords == "english" else []
    content = read_text_file(index.stopwords, "a stop-word file for index.stopwords", endpoint)
    lines = enumerate((_NO_ENTRY.sub("", line) for line in content.splitlines()), 1)
    rows = [(n, found) for n, line in lines if (found := re.findall(r'[^,;\t"\s][^,;\t"]*', line))]
    if len(rows) > 1 and _LIST_HEADER.fullmatch(rows[0][1][0].strip()):
        has_columns = len(rows[0][1]) > 1
        rows = [(number, entries[:1] if has_columns else entries) for number, entries in rows[1:]]
    endings = Counter(entries[-1].strip() for _, entries in rows if len(entries) > 1)
    entry, count = endings.most_common(1)[0] if endings else ("", 0)
    if count >= max(3, len(rows) / 4):
        raise InputError(
            f"{index.stopwords}: {entry[:60]!r} ends {count:,} lines, like a column of "
            "remarks. Keep only the stop words."
        )
    phrases = [(n, entry) for n, entries in rows for entry in entries if " " in entry.strip()]
    if phrases and len(phrases) < len(rows) / 2:
        raise InputError(
            f"{index.stopwords} line {phrases[0][0]}: {phrases[0][1][:60]!r} is several words. "
            "List one stop word a line, and start a title or comment with #."
        )
    listed = words(" ".join(entry for _, entries in rows for entry in entries), text)
    if not listed:
        raise InputError(
            f"{index.stopwords} holds no stop words. For none, set index.stopwords=none."
        )
    return sorted({word.casefold() for word in normalise_spelling(listed)})
