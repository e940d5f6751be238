"""How text becomes tokens and sentences."""

import re
from dataclasses import dataclass
from typing import Literal

from corpusmill.errors import InputError
from corpusmill.registry import provided
from corpusmill.setting import Section, setting

BUILT_IN_TOKENIZERS = ("multilingual", "unicode", "whitespace", "regex")


@dataclass(frozen=True)
class TextSettings(Section, name="text"):
    tokenizer: str = setting(
        "multilingual",
        "`unicode`: UAX #29 words after NFKC and case folding. `multilingual`: that, with "
        "dictionaries for scripts without spaces. `whitespace`: nothing normalised. "
        "`regex`: the matches of `text.pattern` after NFKC and case folding. Or that of a plug-in.",
    )
    pattern: str = setting(r"\w+", "A Python regular expression. No match spans whitespace.")
    keep_case: bool = setting(False, "Leave out the case folding.")
    sentences: Literal["auto", "lines"] = setting(
        "auto", "`auto`: they end at sentence punctuation or a blank line. `lines`: one a line."
    )

    @property
    def is_multilingual(self) -> bool:
        return self.tokenizer == "multilingual"

    @property
    def splits_chunks(self) -> bool:
        """Whether Python finds the words of each chunk, by a pattern or in a plug-in."""
        return self.tokenizer not in ("multilingual", "unicode", "whitespace")

    def __post_init__(self) -> None:
        name = self.tokenizer
        if name not in BUILT_IN_TOKENIZERS and name not in provided("tokenizers"):
            *first, last = map(repr, [*BUILT_IN_TOKENIZERS, *provided("tokenizers")])
            raise InputError(
                f"text.tokenizer is {name!r}, but must be {', '.join(first)} or {last}. "
                "Another needs the plug-in that provides it."
            )
        try:
            re.compile(self.pattern)
        except re.error as error:
            raise ValueError(f"pattern is no regular expression: {error}") from None
