"""Whether training fits the memory of its workers, and which vocabulary would."""

from dataclasses import replace

from corpusmill.nnlm.architecture import Architecture
from corpusmill.pipeline.context import StageContext

_BYTES_OF_A_PARAMETER = 4 * 12
"""The value, two gradients, Adam's two moments, the average and the best so far are seven copies.
Saving and the gaps of the heap take the rest."""
_BYTES_OF_AN_ACTIVATION = 4 * 3


def require_room(
    context: StageContext,
    architecture: Architecture,
    band_shares: list[float],
    batch_size: int,
    workers: int,
) -> None:
    worker_batch = -(-batch_size // workers)
    room_bytes = context.executor.memory_of_each(workers)
    remedy = "lower lm.max_vocabulary, nnlm.dimensions or nnlm.hidden"
    if words := _most_words(architecture, band_shares, worker_batch, room_bytes):
        remedy = f"set lm.max_vocabulary={words}, which also holds for the n-grams"
    context.require_room(_training_bytes(architecture, band_shares, worker_batch), remedy, workers)


def _training_bytes(architecture: Architecture, band_shares: list[float], batch_size: int) -> int:
    """The memory of one worker, whose steps have so many tokens."""
    shares = [1.0, *band_shares[1:]]
    logits = sum(band.words * shares[band.number] for band in architecture.bands)
    activations = logits + architecture.hidden + architecture.order * architecture.dimensions
    step_bytes = round(batch_size * activations * _BYTES_OF_AN_ACTIVATION)
    return architecture.parameters * _BYTES_OF_A_PARAMETER + step_bytes


def _most_words(
    architecture: Architecture, band_shares: list[float], batch_size: int, room_bytes: int
) -> int | None:
    """A round number of words with which training would fit."""
    for words in (digit * 10**power for power in range(8, 1, -1) for digit in (5, 2, 1)):
        if words < architecture.ranks:
            smaller = replace(architecture, ranks=words + 2)
            if _training_bytes(smaller, band_shares, batch_size) <= room_bytes:
                return words
    return None
