"""The network in NumPy, against a case on paper, its invariant, a plain twin and PyTorch."""

import math

import numpy as np
import pytest

from corpusmill.lm.symbols import END_ID, FIRST_WORD, START_ID, UNKNOWN_ID, Shape
from corpusmill.lm.windows import windows_of
from corpusmill.nnlm.architecture import Architecture
from corpusmill.nnlm.forward import Forward
from corpusmill.nnlm.ranks import Ranks
from corpusmill.nnlm.tables import NNLM_WEIGHTS
from corpusmill.nnlm.weights import (
    initial_weights,
    make_last_rank_typical,
    read_weights,
    write_weights,
)
from corpusmill.store.reader import StoredTable

sizes = pytest.mark.parametrize("ranks", [3, 2400, 2600, 70_000])


def random_network(rng, ranks):
    architecture = Architecture(order=3, ranks=ranks, dimensions=64, hidden=10)
    shapes = architecture.shapes.items()
    return Forward(architecture, {n: rng.standard_normal(s, np.float32) / 3 for n, s in shapes})


def random_examples(rng, ranks, count):
    """Every band has some."""
    return (ranks ** rng.random((count, 3))).astype(np.int32) % ranks


def test_a_case_on_paper():
    weights = {
        "band0_embeddings": [[1], [2]],
        "band0_bias": [0, math.log(3) - 4],
        "hidden_weight": [[1], [-1]],
        "hidden_bias": [0, 0],
        "output_weight": [[2, 5]],
        "output_bias": [0],
    }
    forward = Forward(Architecture(2, 2, 1, 2), {n: np.float32(w) for n, w in weights.items()})
    # The hidden layer is (2, 0), the state 4, and the logits are 4 and 4 + ln 3.
    assert forward.distribution(np.array([1])) == pytest.approx([0.25, 0.75])
    assert np.exp(forward.log_probs(np.array([[1, 0], [1, 1]]))) == pytest.approx([0.25, 0.75])


def test_bands_grow_and_their_embeddings_shrink():
    bands = Architecture(3, 2_000_000, 128, 512).bands
    assert [band.stop for band in bands] == [2000, 10_000, 50_000, 250_000, 1_250_000, 2_000_000]
    assert [band.dimensions for band in bands] == [128, 128, 64, 32, 16, 16]
    assert [band.stop for band in Architecture(3, 10_002, 128, 512).bands] == [2000, 10_002]


@sizes
def test_probabilities_sum_to_one_and_both_ways_agree(rng, ranks):
    forward, examples = random_network(rng, ranks), random_examples(rng, ranks, 40)
    distributions = [forward.distribution(example[:-1]) for example in examples]
    assert np.sum(distributions, axis=1) == pytest.approx(1, abs=1e-12)
    expected = [
        math.log(each[rank]) for each, rank in zip(distributions, examples[:, -1], strict=True)
    ]
    assert forward.log_probs(examples) == pytest.approx(expected, abs=1e-4)


@sizes
def test_numpy_equals_pytorch(torch, rng, ranks):
    from corpusmill.nnlm.stages.network import Network

    forward, examples = random_network(rng, ranks), random_examples(rng, ranks, 300)
    network = Network(forward.architecture, forward.weights, dropout=0.5)
    losses = network(torch.from_numpy(examples).long()).detach().numpy()
    assert np.abs(forward.log_probs(examples) + losses).max() < 1e-4


def test_it_equals_the_adaptive_softmax_of_pytorch(torch, rng):
    """That has no bias in its later bands, and projects into each."""
    forward, examples = random_network(rng, 70_000), random_examples(rng, 70_000, 300)
    first, *later = forward.architecture.bands
    weights = {name: torch.from_numpy(values) for name, values in forward.weights.items()}
    starts = [band.start for band in later]
    softmax = torch.nn.AdaptiveLogSoftmaxWithLoss(64, 70_000, starts, 2, head_bias=True)
    softmax.head.weight.data = weights[first.embeddings]
    softmax.head.bias.data = weights[first.bias]
    embeddings = [weights[first.embeddings][: first.words]]
    for band, (projection, scores) in zip(later, softmax.tail, strict=True):
        weights[band.bias].zero_()
        projection.weight.data = weights.get(band.projection, torch.eye(64))
        scores.weight.data = weights[band.embeddings]
        embeddings.append(scores.weight @ projection.weight)
    given = torch.from_numpy(examples).long()
    inputs = torch.cat(embeddings)[given[:, :-1]].flatten(1)
    hidden = torch.relu(inputs @ weights["hidden_weight"].T + weights["hidden_bias"])
    expected = softmax(hidden @ weights["output_weight"].T + weights["output_bias"], given[:, -1])
    assert forward.log_probs(examples) == pytest.approx(expected.output.tolist(), abs=1e-4)


def test_dropout_leaves_out_its_share_and_keeps_the_mean(torch, rng):
    from corpusmill.nnlm.stages.network import Network

    forward = random_network(rng, 3)
    network = Network(forward.architecture, forward.weights, dropout=0.25)
    dropped = network._dropout(torch.ones(999, 101), torch.Generator().manual_seed(1))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.25, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)


def test_an_untrained_network_is_about_the_unigram_model():
    counts = 10**7 // np.arange(1, 20_001)
    architecture = Architecture(3, len(counts), 32, 16)
    forward = Forward(architecture, initial_weights(architecture, counts, seed=1))
    assert forward.distribution(np.array([5, 15_000])) == pytest.approx(counts / counts.sum(), 0.5)


@pytest.mark.parametrize("ranks", [5, 2600])
def test_an_unseen_unknown_word_is_the_mean_of_the_rarest(rng, ranks):
    forward = random_network(rng, ranks)
    counts = np.array([*[9] * (ranks - 3), 1, 1, 0])
    make_last_rank_typical(forward.architecture, forward.weights, counts)
    *rarest, unknown = np.log(forward.distribution(np.array([0, 1]))[-3:])
    assert unknown == pytest.approx(np.mean(rarest), abs=1e-5)


def test_weights_come_back_from_their_table(rng, storage):
    forward = random_network(rng, 20_000)
    stored = StoredTable(storage, NNLM_WEIGHTS, tuple(write_weights(storage, forward.weights)))
    np.testing.assert_equal(read_weights(stored, forward.architecture), forward.weights)


def test_what_lies_before_a_sentence_is_its_end_and_what_is_missing_is_unknown():
    shape = Shape(order=4, words=2)
    ranks = Ranks(shape, np.array([1, END_ID, 0, UNKNOWN_ID]))
    windows = windows_of(shape, np.int32([0, 1]) + FIRST_WORD, np.int32([2]))
    assert ranks.of_windows(windows).tolist() == [[1, 1, 1, 2], [2, 1, 1, 0], [0, 2, 1, 1]]
    assert ranks.of_history([START_ID, 0]).tolist() == [2, 1, 1]
    assert ranks.of_history([START_ID, 1, 0, 0, 1]).tolist() == [0, 2, 2]
    assert ranks.of_history([0]).tolist() == [2, 3, 3]
