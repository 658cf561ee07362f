import itertools

import numpy as np
import pytest

from egm_core.early.models import MODELS
from egm_core.early.series import logits
from tests.support import shared


@pytest.fixture(scope="module")
def network():
    from egm_core.early import network

    return network


def random_batch(network, seed=0):
    random = np.random.default_rng(seed)
    weights = (np.arange(12) < random.integers(1, 9, (16, 1))).astype("float32")
    labels = np.repeat(random.integers(0, 3, (16, 1)), 12, axis=1)
    return network.Batch(
        random.normal(size=(16, 12, 4)).astype("float32"), random.integers(0, 5, (16, 12)), labels, weights
    )


@pytest.mark.parametrize("row", [MODELS["mclstm"], MODELS["mclstm-plus"]], ids=lambda row: row.label)
def test_numpy_gives_the_answers_of_keras(network, row):
    model = network.build(12, 4, games=5, classes=3, shortcut=row.shortcut, widths=row.widths)
    batch = random_batch(network)
    random = np.random.default_rng(1)
    model.set_weights([random.normal(0, 0.3, weight.shape) for weight in model.get_weights()])
    expected = model([batch.series, batch.games]).numpy()
    weights = network.weights_of(model)
    every_step = np.tile(np.arange(12), (16, 1))
    assert logits(weights, batch.series, batch.games, every_step) == pytest.approx(expected, abs=1e-4)
    for step in (0, 2):  # shorter than a convolution
        found = logits(weights, batch.series, batch.games, every_step[:, [step]])
        assert found == pytest.approx(expected[:, [step]], abs=1e-4)


def test_training_is_seeded_and_blind_to_padding(network):
    def trained(batch):
        weights, curve = network.train(
            itertools.repeat(batch), [batch], games=5, classes=3, rounds=2, batches_per_round=3, seed=7
        )
        return weights["output_kernel"], curve

    batch = random_batch(network)
    padding = batch.weights == 0
    littered = batch._replace(
        series=np.where(padding[..., None], np.float32(9), batch.series), labels=np.where(padding, 2, batch.labels)
    )
    (first, curve), (second, other_curve) = trained(batch), trained(littered)
    assert np.array_equal(first, second)
    assert curve == other_curve


def test_training_stops_early_and_keeps_the_best_round(network):
    batch = random_batch(network)
    contrary = batch._replace(labels=(batch.labels + 1) % 3)
    weights, curve = network.train(
        itertools.repeat(batch), [contrary], games=5, classes=3, rounds=30, batches_per_round=4, seed=0
    )
    losses = [point["validation"] for point in curve]
    assert len(losses) == np.argmin(losses) + 1 + network.PATIENCE < 30
    scores = logits(weights, batch.series, batch.games, np.tile(np.arange(12), (16, 1)))
    each = np.log(np.exp(scores).sum(-1)) - np.take_along_axis(scores, contrary.labels[..., None], -1)[..., 0]
    assert np.average(each, weights=batch.weights) == pytest.approx(min(losses), abs=1e-4)


def test_japanese_vowels():
    from benchmarks.early_vowels import Recipe, read, scores

    utterances, held_out = read(shared("japanese_vowels") / "train.ts"), np.arange(270) % 3 == 0
    found = scores(Recipe(noise=0.5, prefixes=False), utterances.take(~held_out), utterances.take(held_out))
    assert np.mean(found.argmax(1) == utterances.speakers[held_out]) >= 0.93
