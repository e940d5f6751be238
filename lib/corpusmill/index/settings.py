"""How words become index terms."""

from dataclasses import dataclass

import Stemmer

from corpusmill.setting import setting


@dataclass(frozen=True)
class IndexSettings:
    stemmer: str = setting("english", "`porter`, any Snowball language, or `none`.")
    stopwords: str = setting(
        "english", "`english` (Lucene's 33), `none`, or a file with one word a line."
    )

    def __post_init__(self) -> None:
        if self.stemmer not in (known := ["none", *Stemmer.algorithms()]):
            raise ValueError(f"stemmer {self.stemmer!r} is none of: {', '.join(known)}")
