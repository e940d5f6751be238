"""How words become index terms."""

from dataclasses import dataclass

import Stemmer

from corpusmill.setting import Section, any_file, setting


@dataclass(frozen=True)
class IndexSettings(Section, name="index"):
    stemmer: str = setting("english", "`porter`, any Snowball language, or `none`.")
    stopwords: str = setting(
        "english",
        "`english` (Lucene's 33), `none`, or a file with one word a line.",
        is_path=any_file("english", "none"),
    )
    stop_postings: bool = setting(True, "Whether stop words keep postings, which phrases need.")
    fold_accents: bool = setting(False, "Whether `café` and `cafe` are one term.")
    synonyms: str | None = setting(
        None,
        "A file with a group of equivalents on each line: `usa, united states`.",
        is_path=any_file(),
    )
    lemmas: str | None = setting(
        None, "A language code such as `en`: lemmas in place of stems. Needs the `lemmas` extra."
    )

    def __post_init__(self) -> None:
        if self.stemmer not in (known := ["none", *Stemmer.algorithms()]):
            raise ValueError(f"stemmer {self.stemmer!r} is none of: {', '.join(known)}")
