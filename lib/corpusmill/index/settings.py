"""How words become index terms."""

from dataclasses import dataclass

import Stemmer

from corpusmill.setting import Section, any_file, setting

AUTO = "auto"


@dataclass(frozen=True)
class IndexSettings(Section, name="index"):
    stemmer: str = setting(
        AUTO, "`auto`: that of each document's language. Or `porter`, a Snowball language, `none`."
    )
    stopwords: str = setting(
        AUTO,
        "`auto`: those of each document's language. Or `english` (Lucene's 33), `none`, "
        "or a file with one word a line.",
        is_path=any_file(AUTO, "english", "none"),
    )
    stop_postings: bool = setting(True, "Whether stop words keep postings, which phrases need.")
    fold_accents: bool | None = setting(
        None,
        "Whether `café` and `cafe` are one term. Unless set they are two, each finds the other, "
        "and the one that was typed ranks first.",
    )
    synonyms: str | None = setting(
        None,
        "A file with a group of equivalents on each line: `usa, united states`.",
        is_path=any_file(),
    )
    lemmas: str | None = setting(
        None, "A language code such as `en`: lemmas in place of stems. Needs the `lemmas` extra."
    )

    @property
    def by_language(self) -> bool:
        """Whether a word's term depends on the language of its document."""
        return AUTO in (self.stemmer, self.stopwords)

    def __post_init__(self) -> None:
        if self.stemmer not in (known := [AUTO, "none", *Stemmer.algorithms()]):
            raise ValueError(f"stemmer {self.stemmer!r} is none of: {', '.join(known)}")
