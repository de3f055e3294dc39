import itertools

import numpy as np
import pytest

from qlsearch.graph.sketch import Sketch
from qlsearch.networks import training_model as module
from qlsearch.networks.fit import fit
from qlsearch.networks.model import build_model, predictor, weights_of
from qlsearch.networks.training_model import training_model


def small_cnn():
    sketch = Sketch((8, 8, 3))
    sketch.convolve(8, 3, use_bias=False)
    sketch.normalize_and_activate()
    sketch.pool()
    sketch.pool_to(2)
    sketch.dense(2)
    return sketch.graph()


def test_fused_normalization_computes_and_remembers_what_keras_does():
    graph, images = small_cnn(), np.random.default_rng(0).normal(3, 2, (64, 8, 8, 3)).astype(np.float32)
    stock = build_model(graph, {})
    fused = training_model(graph, weights_of(stock), ())
    np.testing.assert_allclose(fused(images, training=True), stock(images, training=True), atol=1e-4)
    for own, expected in zip(fused.get_weights(), stock.get_weights(), strict=True):
        np.testing.assert_allclose(own, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("in_bfloat16", [False, True])
def test_training_gives_float32_weights_that_the_stock_layers_use(monkeypatch, in_bfloat16):
    monkeypatch.setattr(module, "gains_from_bfloat16", lambda _: in_bfloat16)
    graph, labels = small_cnn(), np.arange(32) % 2
    images = np.random.default_rng(0).normal(labels[:, None, None, None], 1, (32, 8, 8, 3)).astype(np.float32)
    batches = itertools.repeat((images, np.eye(2, dtype=np.float32)[labels]))
    weights = fit(graph, {}, batches, steps=60, learning_rate=0.02, muon=True, seed=0)
    assert {array.dtype.name for arrays in weights.values() for array in arrays} == {"float32"}
    assert (predictor(graph, weights)(images).argmax(axis=1) == labels).all()
