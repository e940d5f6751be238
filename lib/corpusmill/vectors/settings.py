"""Which words count as neighbours, and how pairs are weighted."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import setting

MAX_DISTANCE = 1000
"""The largest window, and how far `sentence` reaches."""


@dataclass(frozen=True)
class CooccurrenceSettings:
    window: int | Literal["sentence"] = setting(
        5, f"How many tokens apart two words may stand, up to {MAX_DISTANCE:,}; or `sentence`."
    )
    min_count: int = setting(5, "Rarer words keep their place and form no pairs.", ge=1)
    weighting: Literal["uniform", "linear", "harmonic"] = setting(
        "uniform", "At distance k a pair weighs 1, (window - k + 1) / window, or 1 / k."
    )

    def __post_init__(self) -> None:
        if self.window == "sentence" and self.weighting == "linear":
            raise ValueError("weighting `linear` needs a window that is a number")
        if not 1 <= self.reach <= MAX_DISTANCE:
            raise ValueError(f"window must be from 1 to {MAX_DISTANCE}, or `sentence`")

    @property
    def reach(self) -> int:
        return MAX_DISTANCE if self.window == "sentence" else self.window

    @property
    def weights(self) -> list[int]:
        """The weight at each distance from 1, scaled to integers so that sums are exact.

        Neighbours weigh 1 under every weighting, so the first of these is the scale.
        """
        distances = range(1, self.reach + 1)
        if self.weighting == "linear":
            return [self.reach - k + 1 for k in distances]
        return [round(2**20 / k) if self.weighting == "harmonic" else 1 for k in distances]


@dataclass(frozen=True)
class PpmiSettings:
    smoothing: float = setting(
        0.75, "The power to which context counts are raised; 1 is the textbook formula.", gt=0, le=1
    )
