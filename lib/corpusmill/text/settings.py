"""How text becomes tokens and sentences."""

import re
from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import setting


@dataclass(frozen=True)
class TextSettings:
    tokenizer: Literal["unicode", "whitespace", "regex"] = setting(
        "unicode",
        "`unicode`: UAX #29 words after NFKC and case folding. `whitespace`: nothing normalised. "
        "`regex`: the matches of `text.pattern` after NFKC and case folding.",
    )
    pattern: str = setting(r"\w+", "A Python regular expression. No match spans whitespace.")
    keep_case: bool = setting(False, "Leave out the case folding.")
    sentences: Literal["auto", "lines"] = setting(
        "auto", "`auto`: they end at sentence punctuation or a blank line. `lines`: one a line."
    )

    def __post_init__(self) -> None:
        try:
            re.compile(self.pattern)
        except re.error as error:
            raise ValueError(f"pattern is no regular expression: {error}") from None
