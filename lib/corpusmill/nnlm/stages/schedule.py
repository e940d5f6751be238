"""What each round of training sees, and when training ends.

A round is an epoch, or a part of one with about 1,000 steps. Held-out text is scored after each.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.nnlm.settings import NnlmSettings
from corpusmill.nnlm.stages.examples import Examples

_WORKER_BATCH, _FEWEST_STEPS, _SMALLEST_BATCH = 1024, 200, 16
_STEPS_IN_A_ROUND = 1000
_EPOCHS_TO_FORGET = 3
_PATIENT_EPOCHS, _MOST_PATIENT_ROUNDS, _LEAST_GAIN = 2, 16, 0.01


def batch_size_for(settings: NnlmSettings, tokens: int) -> int:
    usual = min(_WORKER_BATCH * settings.workers, max(tokens // _FEWEST_STEPS, _SMALLEST_BATCH))
    return min(settings.batch_size or usual, tokens)


@dataclass(frozen=True)
class Schedule:
    examples: Examples
    settings: NnlmSettings
    batch_size: int

    @property
    def rounds_in_an_epoch(self) -> int:
        return min(-(-self._steps_in_an_epoch // _STEPS_IN_A_ROUND), self.examples.groups)

    @property
    def weight_decay(self) -> float:
        """Weights fade over three epochs. At a fixed rate, a large corpus would lose rare words."""
        steps = _EPOCHS_TO_FORGET * max(self._steps_in_an_epoch, _FEWEST_STEPS)
        return 1 / (self.settings.learning_rate * steps)

    def batches(self, round_number: int) -> Iterator[Array]:
        """The batches depend only on the seed and the round, so a resumed run gets the same."""
        epoch, part = divmod(round_number, self.rounds_in_an_epoch)
        seed = self.settings.seed
        groups = np.random.default_rng([seed, epoch]).permutation(self.examples.groups)
        own = np.array_split(groups, self.rounds_in_an_epoch)[part]
        random = np.random.default_rng([seed, epoch, part + 1])
        return self.examples.batches(own, self.batch_size, random)

    def is_over(self, perplexities: list[float]) -> bool:
        """Whether the epochs are used up, or `has_converged`."""
        most = self.settings.epochs * self.rounds_in_an_epoch
        return len(perplexities) >= most or self.has_converged(perplexities)

    def has_converged(self, perplexities: list[float]) -> bool:
        """Whether the last two epochs, or 16 rounds if that is less, gained under 1%."""
        patience = min(_PATIENT_EPOCHS * self.rounds_in_an_epoch, _MOST_PATIENT_ROUNDS)
        earlier = perplexities[:-patience]
        return bool(earlier) and min(perplexities) > (1 - _LEAST_GAIN) * min(earlier)

    @property
    def _steps_in_an_epoch(self) -> int:
        return -(-self.examples.training.rows // self.batch_size)
