"""Search keys: what the index lists beside a word's term, so that a query finds it however typed.

- A word of a script without spaces has a key for each of its characters, and takes a position for
  each. A query matches these as a phrase, wherever a dictionary cut the document.
- A word with accents has a key made of the term that it would have without them, and of itself.
  The keys that start alike tell a query which accented words it may mean.

A key starts with a space, which no word has. It is flagged as a stop word is, so it counts in no
length, norm or export.
"""

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.spelling import beyond_ascii, typed_plainly
from corpusmill.index.terms import Term
from corpusmill.text.scripts import characters, is_unspaced

KEY_MARK = " "


def is_spelled_out(analyzer: Analyzer, word: str) -> bool:
    return analyzer.text.is_multilingual and is_unspaced(word)


def character_keys(word: str) -> list[Term]:
    return [(KEY_MARK + character, True) for character in characters(word)]


def accent_key(unaccented_term: str, word: str = "") -> Term:
    """Make a word's key. Without a word, it is how the keys of all with this term start."""
    return f"{KEY_MARK}{unaccented_term} {word}", True


def word_of(key: str) -> str:
    """Return the accented word or the character that a key stands for."""
    return key.rpartition(" ")[2]


def keys_of(analyzer: Analyzer, tokens: list[str], normalised: list[str]) -> dict[int, list[Term]]:
    """Return the keys of the tokens that have any, by place. A token takes a position for each."""
    keys, others = {}, []
    for at in beyond_ascii(tokens):
        if is_spelled_out(analyzer, tokens[at]):
            keys[at] = character_keys(tokens[at])
        elif analyzer.index.fold_accents is None:
            others.append(at)
    unaccented = zip(others, typed_plainly([normalised[at] for at in others]), strict=True)
    accented = {at: word for at, word in unaccented if word != normalised[at]}
    unaccented_terms, _ = analyzer.terms(list(accented.values()))
    for at, unaccented_term in zip(accented, unaccented_terms, strict=True):
        keys[at] = [accent_key(unaccented_term, normalised[at])]
    return keys
