"""Which n-grams are counted."""

from dataclasses import dataclass

from corpusmill.setting import setting

MAX_ORDER = 6


@dataclass(frozen=True)
class NgramSettings:
    order: int = setting(3, "The longest n-gram, from 1 to 6.", ge=1, le=MAX_ORDER)
    min_count: int = setting(
        1, "Rarer n-grams are not stored. The scores of the others do not change.", ge=1
    )
