"""The network in PyTorch. `nnlm.forward` has the same in NumPy, for queries."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpusmill.nnlm.architecture import Architecture, Band
from corpusmill.nnlm.weights import Weights


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, architecture: Architecture, weights: Weights, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture, self.dropout = architecture, dropout
        # Copies, since the last bits of a product depend on how its arrays are aligned.
        self.weights = nn.ParameterDict({name: torch.tensor(w) for name, w in weights.items()})

    def forward(self, examples: Tensor, random: torch.Generator | None = None) -> Tensor:
        """The loss of each example, in nats. With `random`, dropout is on."""
        first, *later = self.architecture.bands
        states, ranks = self._states(examples[:, :-1], random), examples[:, -1]
        choices, within = ranks.clone(), torch.zeros(len(ranks), device=ranks.device)
        for band in later:
            inside = _places_in(band, ranks)
            choices[inside] = self.architecture.choice_of(band)
            padded = _padded(inside)
            losses = self._losses(band, states.index_select(0, padded), ranks[padded] - band.start)
            within.index_copy_(0, inside, losses[: len(inside)])
        return self._losses(first, states, choices) + within

    def arrays(self) -> Weights:
        return {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}

    def _embed(self, ranks: Tensor) -> Tensor:
        vectors = torch.empty(len(ranks), self.architecture.dimensions, device=ranks.device)
        for band in self.architecture.bands:
            inside = _places_in(band, ranks)
            places = ranks[_padded(inside)] - band.start
            rows = functional.embedding(places, self.weights[band.embeddings])
            if band.projection in self.weights:
                rows = (rows @ self.weights[band.projection]).float()
            vectors.index_copy_(0, inside, rows[: len(inside)])
        return vectors

    def _states(self, contexts: Tensor, random: torch.Generator | None) -> Tensor:
        weights = self.weights
        inputs = self._embed(contexts.flatten()).view(-1, weights["hidden_weight"].shape[1])
        inputs = self._dropout(inputs, random)
        hidden = functional.linear(inputs, weights["hidden_weight"], weights["hidden_bias"]).relu()
        hidden = self._dropout(hidden, random)
        return functional.linear(hidden, weights["output_weight"], weights["output_bias"])

    def _losses(self, band: Band, states: Tensor, choices: Tensor) -> Tensor:
        if band.projection in self.weights:
            states = functional.linear(states, self.weights[band.projection])
        logits = functional.linear(states, self.weights[band.embeddings], self.weights[band.bias])
        return functional.cross_entropy(logits, choices, reduction="none")

    def _dropout(self, values: Tensor, random: torch.Generator | None) -> Tensor:
        """Apply dropout by a random byte for each value. A random float takes a CPU far longer."""
        threshold = round(256 * self.dropout)
        if random is None or not threshold:
            return values
        drawn = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device)
        octets = drawn.random_(-(2**63), None, generator=random).view(torch.uint8)
        is_kept = octets[: values.numel()].view_as(values) >= threshold
        return values * (is_kept.to(values.dtype) * (256 / (256 - threshold)))


def _places_in(band: Band, ranks: Tensor) -> Tensor:
    return ((ranks >= band.start) & (ranks < band.stop)).nonzero()[:, 0]


def _padded(places: Tensor) -> Tensor:
    """Repeat the first place, up to one of a few lengths.

    PyTorch keeps a kernel for each shape of a product. Hundreds of those break up the heap, until
    it has three times its size.
    """
    multiple = max(2 ** (len(places).bit_length() - 4), 8)
    return torch.cat([places, places[:1].repeat(-len(places) % multiple)])
