"""The matrices of the network, and its adaptive softmax (Grave et al. 2017).

A word's rank is its place by falling count. Ranks are cut into bands. The first softmax chooses a
word of the first band or one of the later bands, and that band's own softmax then a word. So a
rare word costs nothing until it occurs. The same embeddings read a context and score the next
word, and those of rarer bands are shorter (Baevski and Auli 2019).
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod

_FIRST_BAND_WORDS, _BAND_GROWTH = 2000, 5
_FULL_BANDS, _FEWEST_DIMENSIONS = 2, 16


@dataclass(frozen=True)
class Band:
    """The ranks from `start` up to `stop`, and the names of their parameters."""

    number: int
    start: int
    stop: int
    dimensions: int

    @property
    def words(self) -> int:
        return self.stop - self.start

    @property
    def embeddings(self) -> str:
        """In the first band, a row for each later band follows those of the words."""
        return f"band{self.number}_embeddings"

    @property
    def bias(self) -> str:
        return f"band{self.number}_bias"

    @property
    def projection(self) -> str:
        """From short embeddings to full ones. A band of full ones has none."""
        return f"band{self.number}_projection"


@dataclass(frozen=True)
class Architecture:
    order: int
    ranks: int
    """The words of the vocabulary, the unknown word and the end of a sentence."""
    dimensions: int
    hidden: int

    @cached_property
    def bands(self) -> list[Band]:
        """Each band reaches five times as far as the one before, and halves the dimensions."""
        bands: list[Band] = []
        start, limit, dimensions = 0, _FIRST_BAND_WORDS, self.dimensions
        while start < self.ranks:
            stop = limit if self.ranks > 1.25 * limit else self.ranks  # no band of a few words
            if len(bands) >= _FULL_BANDS and dimensions >= 2 * _FEWEST_DIMENSIONS:
                dimensions //= 2
            bands.append(Band(len(bands), start, stop, dimensions))
            start, limit = stop, limit * _BAND_GROWTH
        return bands

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of every parameter, by its name."""
        shapes = {
            "hidden_weight": (self.hidden, (self.order - 1) * self.dimensions),
            "hidden_bias": (self.hidden,),
            "output_weight": (self.dimensions, self.hidden),
            "output_bias": (self.dimensions,),
        }
        for band in self.bands:
            choices = band.words + (len(self.bands) - 1 if band.number == 0 else 0)
            shapes |= {band.embeddings: (choices, band.dimensions), band.bias: (choices,)}
            if band.dimensions < self.dimensions:
                shapes[band.projection] = (band.dimensions, self.dimensions)
        return shapes

    @property
    def parameters(self) -> int:
        return sum(map(prod, self.shapes.values()))

    def choice_of(self, band: Band) -> int:
        """The output of the first softmax that stands for a later band."""
        return self.bands[0].words + band.number - 1
