"""Which words count as neighbours, how pairs are weighted, and how vectors are made."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import Section, setting

MAX_DISTANCE = 1000
"""The largest window, and how far `sentence` reaches."""
MOST_SOFTMAX_WORDS = 10_000
_MOST_DIMENSIONS = 2000


@dataclass(frozen=True)
class CooccurrenceSettings(Section, name="cooccurrence"):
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
class PpmiSettings(Section, name="ppmi"):
    smoothing: float = setting(
        0.75, "The power to which context counts are raised; 1 is the textbook formula.", gt=0, le=1
    )
    shift: float = setting(1.0, "Subtract log2 of this, as so many negative samples would.", ge=1)
    weighting: Literal["ppmi", "tfidf"] = setting(
        "ppmi", "With `tfidf`, a pair weighs its count times the idf of its context instead."
    )


@dataclass(frozen=True)
class SvdSettings(Section, name="svd"):
    dimensions: int = setting(300, "At most 2,000.", ge=1, le=_MOST_DIMENSIONS)
    power: float = setting(0.5, "The vectors are U times S to this power.", ge=0, le=1)
    iterations: int = setting(5, "More make the smallest singular values more exact.", ge=1)
    seed: int = setting(1, "For the random start.", ge=0)


@dataclass(frozen=True)
class Word2vecSettings(Section, name="word2vec"):
    model: Literal["skip-gram", "cbow"] = setting("skip-gram", "Or `cbow`.")
    loss: Literal["negative-sampling", "softmax"] = setting(
        "negative-sampling", f"Or `softmax`, for up to {MOST_SOFTMAX_WORDS:,} words."
    )
    dimensions: int = setting(100, "At most 2,000.", ge=1, le=_MOST_DIMENSIONS)
    window: int = setting(5, "Each word draws its reach from 1 to this.", ge=1, le=MAX_DISTANCE)
    min_count: int = setting(5, "Rarer words are taken out of the text.", ge=1)
    max_vocabulary: int | None = setting(None, "Keep only the commonest so many words.", ge=1)
    negatives: int = setting(5, "Sampled words for each real one.", ge=1, le=100)
    sample: float = setting(
        1e-4, "Words with a larger share of the text are thinned out; 0 keeps all.", ge=0, le=1
    )
    epochs: int = setting(5, "Passes over the text.", ge=1)
    learning_rate: float = setting(0.05, "At the start. It falls evenly to nothing.", gt=0)
    subwords: bool = setting(False, "Add character 3- to 6-grams, which give unseen words vectors.")
    partitions: int = setting(
        1, "Tasks that each train a copy of the model on a share of the text.", ge=1
    )
    merges: int = setting(8, "How often in an epoch those copies are merged.", ge=1)
    threads: int | None = setting(
        None, "By default every core of the task. With 1, reruns are identical.", ge=1
    )
    seed: int = setting(1, "For the start, the order of the text and all sampling.", ge=0)


@dataclass(frozen=True)
class GloveSettings(Section, name="glove"):
    dimensions: int = setting(100, "At most 2,000.", ge=1, le=_MOST_DIMENSIONS)
    epochs: int = setting(10, "Passes over the pairs.", ge=1)
    learning_rate: float = setting(0.25, "For AdaGrad.", gt=0)
    threads: int | None = setting(
        None, "By default every core of the task. With 1, reruns are identical.", ge=1
    )
    seed: int = setting(1, "For the start and the order of the pairs.", ge=0)
