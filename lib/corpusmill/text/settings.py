"""How text becomes tokens and sentences."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import setting


@dataclass(frozen=True)
class TextSettings:
    tokenizer: Literal["unicode", "whitespace"] = setting(
        "unicode",
        "`unicode`: UAX #29 words after NFKC and case folding. `whitespace`: nothing normalised.",
    )
    sentences: Literal["auto", "lines"] = setting(
        "auto", "`auto`: they end at sentence punctuation or a blank line. `lines`: one a line."
    )
