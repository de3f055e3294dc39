"""The one training loop."""

import math
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from qlsearch.errors import QlsearchError
from qlsearch.graph.graph import Graph, Weights
from qlsearch.networks.model import weights_of
from qlsearch.networks.optimizer import Optimizer
from qlsearch.networks.training_model import training_model

Batches = Iterator[tuple[np.ndarray, np.ndarray]]  # inputs, and the probabilities wanted


def fit(
    graph: Graph,
    weights: Weights,
    batches: Batches,
    *,
    steps: int,
    learning_rate: float,
    muon: bool,
    seed: int,
    outputs: Sequence[str] = (),
) -> Weights:
    """Cross-entropy on each of `outputs`, with a short warm-up and a cosine decay."""
    keras.utils.set_random_seed(seed)
    model = training_model(graph, weights, outputs)
    optimizer = Optimizer(model, muon=muon)

    # Without XLA: it takes a second to compile, and on a CPU its convolutions are slower than TensorFlow's own.
    @tf.function(autograph=False)
    def step(inputs: tf.Tensor, wanted: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = [
                tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(wanted, tf.cast(logits, tf.float32)))
                for logits in tf.nest.flatten(model(inputs, training=True))
            ]
            loss = tf.add_n(losses)
        optimizer.apply(tape.gradient(loss, optimizer.variables, unconnected_gradients="zero"), rate)
        return loss

    warm_up = steps // 20
    rates = np.r_[np.arange(warm_up) / max(warm_up, 1), np.cos(np.linspace(0, np.pi / 2, steps - warm_up, False)) ** 2]
    for rate, batch in zip(learning_rate * rates, batches, strict=False):
        if not math.isfinite(step(*batch, np.float32(rate))):
            raise QlsearchError("Training diverged: the loss is not a number.")
    weights = weights_of(model)
    if not all(np.isfinite(array).all() for arrays in weights.values() for array in arrays):  # ReLU can hide NaN
        raise QlsearchError("Training diverged: some weights are not numbers.")
    return weights
