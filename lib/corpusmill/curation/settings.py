"""Which filters apply, and their thresholds.

A threshold's name is its rule set, `min` or `max`, and its signal. Rules apply in the order here.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from corpusmill.setting import Section, any_file, setting

RULE_SETS = ("gopher", "c4", "fineweb")

Threshold = float | Literal["off"]
Languages = Literal["all", "spaced", "english"]
"""Where a rule applies. Text of an unknown language counts as English."""

_APPLIES_TO = {"all": "", "spaced": " Not for scripts without spaces.", "english": " English only."}


def _rule(default: float | None, description: str, languages: Languages = "all") -> Any:
    metadata = {"description": description + _APPLIES_TO[languages], "languages": languages}
    return field(default=None if default is None else float(default), metadata=metadata)


@dataclass(frozen=True)
class FilterSettings(Section, name="filters"):
    rules: tuple[str, ...] = setting((), "Any of `gopher`, `c4` and `fineweb`.")
    where: str | None = setting(None, "A SQL condition on the fields and signals of a document.")
    repeated_lines: int = setting(0, "Mask each line that so many documents hold, or more.", ge=0)
    exclude_overlap: str | None = setting(
        None,
        "A file, folder or root of test items. Documents that overlap with one are dropped.",
        is_path=any_file(""),
        never_input=True,
    )
    overlap_words: int = setting(13, "The words in a row that make an overlap.", ge=2, le=100)
    plugins: tuple[str, ...] = setting((), "The names of filters that plug-ins provide.")
    language_model: str | None = setting(
        None, "A model that gives the signals `perplexity` and `oov_rate`.", is_path=any_file("")
    )
    classifier: str | None = setting(
        None, "A classifier or regression that gives the signal `scores`.", is_path=any_file("")
    )

    gopher_max_duplicate_paragraphs: Threshold = _rule(0.3, "Their share of paragraphs.")
    gopher_max_duplicate_paragraph_text: Threshold = _rule(0.2, "Their share of characters.")
    gopher_max_duplicate_lines: Threshold = _rule(0.3, "Their share of lines.")
    gopher_max_duplicate_line_text: Threshold = _rule(0.2, "Their share of characters.")
    gopher_max_top_2gram: Threshold = _rule(0.2, "The commonest one's share of characters.")
    gopher_max_top_3gram: Threshold = _rule(0.18, "Likewise.")
    gopher_max_top_4gram: Threshold = _rule(0.16, "Likewise.")
    gopher_max_duplicate_5grams: Threshold = _rule(0.15, "Their share of characters.")
    gopher_max_duplicate_6grams: Threshold = _rule(0.14, "Likewise.")
    gopher_max_duplicate_7grams: Threshold = _rule(0.13, "Likewise.")
    gopher_max_duplicate_8grams: Threshold = _rule(0.12, "Likewise.")
    gopher_max_duplicate_9grams: Threshold = _rule(0.11, "Likewise.")
    gopher_max_duplicate_10grams: Threshold = _rule(0.1, "Likewise.")
    gopher_min_words: Threshold = _rule(50, "Words, without punctuation.")
    gopher_max_words: Threshold = _rule(100_000, "Likewise.")
    gopher_min_word_length: Threshold = _rule(3, "Their mean length.", "english")
    gopher_max_word_length: Threshold = _rule(10, "Likewise.", "english")
    gopher_max_hashes: Threshold = _rule(0.1, "`#` for each word or mark.")
    gopher_max_ellipses: Threshold = _rule(0.1, "Ellipses for each word or mark.")
    gopher_max_bullet_lines: Threshold = _rule(0.9, "The share of lines that start so.")
    gopher_max_ellipsis_lines: Threshold = _rule(0.3, "The share of lines that end so.")
    gopher_min_alphabetic: Threshold = _rule(
        0.8, "The share of words and marks that hold a letter.", "english"
    )
    gopher_min_stop_words: Threshold = _rule(2, "Of Gopher's eight.", "english")

    c4_longest_word: Threshold = _rule(1000, "Mask a line with a longer one.", "spaced")
    c4_closing_punctuation: bool | None = _rule(
        None, "Mask a line without it. By default yes, unless `fineweb` applies too.", "english"
    )
    c4_line_words: Threshold = _rule(3, "Mask a line with fewer.", "english")
    c4_javascript: bool = setting(True, "Mask a line that mentions it.")
    c4_policy: bool = setting(True, "Mask a notice of cookies, privacy or terms of use.")
    c4_max_lorem_ipsum_lines: Threshold = _rule(0, "Lines with `lorem ipsum`.")
    c4_max_curly_bracket_lines: Threshold = _rule(0, "Lines with `{`.")
    c4_min_sentences: Threshold = _rule(5, "In the lines that are left.", "english")

    fineweb_min_closed_lines: Threshold = _rule(
        0.12, "The share of lines that end as a sentence does.", "spaced"
    )
    fineweb_max_short_lines: Threshold = _rule(0.67, "Their share of lines.", "spaced")
    fineweb_short_line: int = setting(30, "The most characters of a short line.", ge=0)
    fineweb_max_repeated_text: Threshold = _rule(0.01, "The share in duplicate lines.")
    fineweb_max_newlines: Threshold = _rule(0.3, "Line breaks for each word or mark.")

    @property
    def rule_sets(self) -> set[str]:
        return {name.lower() for name in self.rules} - {"none"}

    @property
    def is_set(self) -> bool:
        filters = self.rule_sets, self.where, self.repeated_lines, self.exclude_overlap
        return any([*filters, self.plugins, self.language_model, self.classifier])

    @property
    def needs_closing_punctuation(self) -> bool:
        """FineWeb's recipe leaves that to a rule of its own."""
        if self.c4_closing_punctuation is None:
            return "fineweb" not in self.rule_sets
        return self.c4_closing_punctuation

    def why_unused(self, name: str) -> str:
        rule_set = name.partition("_")[0]
        if rule_set in RULE_SETS and rule_set not in self.rule_sets:
            return f"filters.rules lacks {rule_set}"
        return ""

    def __post_init__(self) -> None:
        if unknown := self.rule_sets - set(RULE_SETS):
            raise ValueError(f"rules has {min(unknown)!r}, but takes {', '.join(RULE_SETS)}")
        if self.repeated_lines == 1:
            raise ValueError("repeated_lines is 1, which would mask every line. 0 masks none")
        for name, value in vars(self).items():
            if not isinstance(value, float):
                continue
            if 0 < getattr(FilterSettings, name) < 1 < value:
                raise ValueError(f"{name} is {value:g}, but is a share from 0 to 1, or 'off'")
            if not 0 <= value < float("inf"):
                raise ValueError(f"{name} is {value:g}, but must be a number from 0 up, or 'off'")
