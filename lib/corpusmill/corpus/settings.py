"""Which documents count as copies of one another. Those with one id always do."""

from dataclasses import dataclass

from corpusmill.setting import setting


@dataclass(frozen=True)
class DuplicateSettings:
    canonical: bool = setting(True, "Pages that name the same canonical address.")
    text: bool = setting(False, "Documents with the same body, unless it is empty.")
    near: bool = setting(False, "Documents whose bodies share most of their 5-word shingles.")
    threshold: float = setting(
        0.8, "The Jaccard similarity from which `near` applies; 0.6 to 1.", ge=0.6, le=1
    )
