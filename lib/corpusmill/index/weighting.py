"""The variants of tf and idf."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError

_TF: dict[str, Callable[[Array, Array, Array, float], Array]] = {
    "raw": lambda tf, length, max_tf, floor: tf,
    "binary": lambda tf, length, max_tf, floor: np.ones(len(tf)),
    "relative": lambda tf, length, max_tf, floor: tf / length,
    "sublinear": lambda tf, length, max_tf, floor: 1 + np.log(tf),
    "max": lambda tf, length, max_tf, floor: floor + (1 - floor) * tf / max_tf,
}
_IDF: dict[str, Callable[[Array, int], Array]] = {
    "plain": lambda df, documents: np.log(documents / df),
    "smoothed": lambda df, documents: np.log(documents / (df + 1)),
    "none": lambda df, documents: np.ones(len(df)),
}


@dataclass(frozen=True)
class Weighting:
    tf: str
    idf: str
    tf_floor: float

    def __post_init__(self) -> None:
        for what, name, known in (("tf", self.tf, _TF), ("idf", self.idf, _IDF)):
            if name not in known:
                raise InputError(f"there is no {what} {name!r}. Choose from: {', '.join(known)}")

    def of_tf(self, tf: Array, length: Array, max_tf: Array) -> Array:
        """Each array has a value for each pair of a document and a term that it holds."""
        return _TF[self.tf](tf, length, max_tf, self.tf_floor)

    def of_df(self, df: Array, documents: int) -> Array:
        return _IDF[self.idf](df, documents)
