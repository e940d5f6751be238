"""Which documents count as copies of one another, and how a root is kept up."""

from dataclasses import dataclass

from corpusmill.setting import setting


@dataclass(frozen=True)
class DuplicateSettings:
    canonical: bool = setting(True, "Pages with the same canonical address and nearly one text.")
    variants: bool = setting(
        True, "Pages with the same text, whose addresses differ as by `www.` or `utm_source`."
    )
    text: bool = setting(False, "Documents with the same body, unless it is empty.")
    near: bool = setting(False, "Documents whose bodies share most of their 5-word shingles.")
    threshold: float = setting(
        0.8, "The Jaccard similarity from which `near` applies; 0.6 to 1.", ge=0.6, le=1
    )


@dataclass(frozen=True)
class RefreshSettings:
    max_shrink: float = setting(
        0.5, "The share of documents that may go in one run, other than by `--delete`.", ge=0, le=1
    )
    small_segments: int = setting(
        3, "With more segments than this under a quarter of full size, they are merged.", ge=1
    )
