import keras
import numpy as np
import pytest
import tensorflow as tf

from qlsearch.networks.optimizer import WEIGHT_DECAY, Optimizer, orthogonalized


def small_model():
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Conv2D(4, 3), keras.layers.Flatten(), keras.layers.Dense(3)]
    return keras.Sequential([keras.Input((5, 5, 2)), *layers])


@pytest.mark.parametrize("muon", [False, True])
def test_every_weight_but_muons_kernels_moves_as_with_keras_adamw(muon):
    own, stock, random = small_model(), small_model(), np.random.default_rng(0)
    optimizer, adamw = Optimizer(own, muon=muon), keras.optimizers.AdamW(0.01, weight_decay=WEIGHT_DECAY)
    adamw.exclude_from_weight_decay(var_names=["bias"])
    for _ in range(10):
        gradients = [tf.constant(random.normal(size=v.shape), tf.float32) for v in optimizer.variables]
        optimizer.apply(gradients, tf.constant(0.01))
        adamw.apply(gradients, stock.trainable_variables)
    same = [np.allclose(a, b, atol=1e-5) for a, b in zip(own.get_weights(), stock.get_weights(), strict=True)]
    assert same == [not muon, True, True, True]


@pytest.mark.parametrize("shape", [(3, 3, 8, 16), (2, 2, 1, 32), (5, 4, 6)])
def test_an_orthogonalized_update_keeps_its_directions_and_evens_their_sizes(shape):
    rows, columns = np.prod(shape[:-1]), shape[-1]
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(rows, columns)), full_matrices=False)
    update = (left * np.geomspace(1e-3, 1e-4, len(right)) @ right).reshape(shape)
    sizes = left.T @ orthogonalized(tf.constant(update, tf.float32)).numpy().reshape(rows, columns) @ right.T
    np.testing.assert_allclose(sizes, np.diag(sizes.diagonal()), atol=1e-3)
    assert 0 < sizes.diagonal().max() < 2 * sizes.diagonal().min()
