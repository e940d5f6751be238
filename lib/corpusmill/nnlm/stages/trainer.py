"""The training loop of one process, alone or as one of a group that shares each step."""

import copy
import math
import time

import numpy as np
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from corpusmill.arrays import Array
from corpusmill.engine.malloc import freed_memory_kept
from corpusmill.errors import CorpusmillError, LostFile
from corpusmill.nnlm.architecture import Architecture
from corpusmill.nnlm.stages.network import Network
from corpusmill.nnlm.stages.schedule import Schedule
from corpusmill.nnlm.stages.training_state import History, TrainingState
from corpusmill.nnlm.weights import Weights, initial_weights
from corpusmill.pipeline.checkpoints import Checkpoints
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

_STEPS_BETWEEN_AVERAGES = 16
_ADAM_EPSILON = 1e-6
"""With a smaller one, the faint gradient of a word that does not occur moves it at full speed."""
_DIVERGED = 10
"""Before it has learnt anything, a network has diverged at so many times its first perplexity."""


@freed_memory_kept()
def fit(
    architecture: Architecture, schedule: Schedule, counts: Array, folder: Storage, threads: int
) -> tuple[Weights | None, History]:
    """Train, from the last checkpoint in `folder` on. The first process gives the best weights."""
    checkpoints = Checkpoints(folder)
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        state = _resumed(checkpoints, architecture)
        state = state or _untrained(architecture, counts, schedule.settings.seed)
        trainer = Trainer(architecture, schedule, state)
        history = state.history
        del state
        while not schedule.is_over(history.perplexities):
            trainer.run_round()
            if trainer.is_first:
                checkpoints.save_if_due(len(history.perplexities), trainer.save)
    finally:
        torch.set_num_threads(threads_before)
    return trainer.best if trainer.is_first else None, history


def _resumed(checkpoints: Checkpoints, architecture: Architecture) -> TrainingState | None:
    if saved := checkpoints.last():
        try:
            return TrainingState.read(saved, architecture)
        except LostFile:
            checkpoints.start_over()
    return None


def _untrained(architecture: Architecture, counts: Array, seed: int) -> TrainingState:
    weights = initial_weights(architecture, counts, seed)
    first, second = ({name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2))
    return TrainingState(weights, first, second, {}, History())


def best_device() -> tuple[torch.device, bool]:
    """Return a GPU or the CPU, and whether it has bfloat16, which is about twice as fast."""
    if torch.cuda.is_available():
        device = torch.device("cuda", torch.cuda.current_device())
        return device, torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.device("cpu"), bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def adamw(network: Network, learning_rate: float, weight_decay: float) -> torch.optim.AdamW:
    """Make an optimizer that decays the matrices, but not the biases."""
    matrices, biases = ([p for p in network.parameters() if p.ndim == n] for n in (2, 1))
    groups = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
    return torch.optim.AdamW(
        groups, learning_rate, eps=_ADAM_EPSILON, weight_decay=weight_decay, fused=True
    )


def _move_towards(average: Network, current: Network, fraction: float) -> None:
    for name, weight in average.weights.items():
        weight.lerp_(current.weights[name].detach(), fraction)


class Trainer:
    """Trains a network round by round, at a constant learning rate.

    Averaging the weights of a round does what a decay would, and needs no end known in advance.
    """

    def __init__(
        self, architecture: Architecture, schedule: Schedule, state: TrainingState
    ) -> None:
        settings = self._settings = schedule.settings
        self._schedule, self._history, self.best = schedule, state.history, state.best
        self._worker = dist.get_rank() if settings.workers > 1 else 0
        self._device, self._in_bfloat16 = best_device()
        self._network = Network(architecture, state.weights, settings.dropout).to(self._device)
        self._in_group = self._network
        if settings.workers > 1:
            self._in_group = DistributedDataParallel(self._network, gradient_as_bucket_view=True)
        self._optimizer = adamw(self._network, settings.learning_rate, schedule.weight_decay)
        for name, weight in self._network.weights.items():
            self._optimizer.state[weight] = {
                "step": torch.tensor(float(state.history.steps), device=self._device),
                "exp_avg": torch.from_numpy(state.first_moments[name]).to(self._device),
                "exp_avg_sq": torch.from_numpy(state.second_moments[name]).to(self._device),
            }
        self._heldout = schedule.examples.heldout_batches(schedule.batch_size)
        self._history.device = self._device.type
        if not self._history.perplexities:
            self._history.untrained_perplexity = self._perplexity(self._network)

    @property
    def is_first(self) -> bool:
        return self._worker == 0

    def run_round(self) -> None:
        history, started = self._history, time.monotonic()
        averaged, tokens = self._train(len(history.perplexities))
        perplexity = self._perplexity(averaged)
        lowest = min([perplexity, *history.perplexities])
        untrained = history.untrained_perplexity
        limit = math.inf if lowest < untrained else _DIVERGED * untrained
        if not perplexity < limit:
            raise CorpusmillError(
                f"nnlm diverged, with a held-out perplexity of {perplexity:.3g}. "
                "Nothing was published. Lower nnlm.learning_rate."
            )
        if perplexity == lowest:
            self.best = averaged.arrays()
        history.perplexities.append(perplexity)
        history.tokens_per_second.append(tokens / (time.monotonic() - started))

    def save(self, folder: Storage) -> Json:
        named = list(self._network.weights.items())
        first, second = (
            {name: self._optimizer.state[weight][moment].cpu().numpy() for name, weight in named}
            for moment in ("exp_avg", "exp_avg_sq")
        )
        weights = self._network.arrays()
        return TrainingState(weights, first, second, self.best, self._history).write(folder)

    def _train(self, round_number: int) -> tuple[Network, int]:
        """Return the round's average, in which later steps count for more, and its tokens."""
        seeds = np.random.SeedSequence([self._settings.seed, round_number, self._worker])
        random = torch.Generator(self._device).manual_seed(int(seeds.generate_state(1)[0]))
        averaged = copy.deepcopy(self._network).requires_grad_(False)
        tokens = 0
        for step, batch in enumerate(self._schedule.batches(round_number)):
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._in_bfloat16):
                losses = self._in_group(self._own_part(batch), random)
            # The group takes the mean of its gradients. A short batch counts for less.
            (losses.sum() * self._settings.workers / self._schedule.batch_size).backward()
            self._optimizer.step()
            self._optimizer.zero_grad()
            if step % _STEPS_BETWEEN_AVERAGES == 0:
                _move_towards(averaged, self._network, 2 / (step // _STEPS_BETWEEN_AVERAGES + 2))
            tokens += len(batch)
            self._history.steps += 1
        return averaged, tokens

    def _perplexity(self, network: Network) -> float:
        """Score the held-out text in full precision, as a query would."""
        with torch.no_grad():
            total = sum(network(self._own_part(batch)).double().sum() for batch in self._heldout)
        if self._settings.workers > 1:
            dist.all_reduce(total)
        return float(torch.exp(total / self._schedule.examples.heldout.rows))

    def _own_part(self, batch: Array) -> torch.Tensor:
        own = batch[self._worker :: self._settings.workers]
        return torch.from_numpy(own.astype(np.int64)).to(self._device)
