"""The one training loop."""

import math
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from qlsearch.errors import QlsearchError
from qlsearch.graph.graph import Graph, Weights
from qlsearch.networks.model import weights_of
from qlsearch.networks.training_model import training_model

Batches = Iterator[tuple[np.ndarray, np.ndarray]]  # inputs, and the probabilities wanted

WEIGHT_DECAY = 0.05
_BETAS = (0.9, 0.999)


def fit(
    graph: Graph,
    weights: Weights,
    batches: Batches,
    *,
    steps: int,
    learning_rate: float,
    seed: int,
    outputs: Sequence[str] = (),
) -> Weights:
    """Cross-entropy on each of `outputs`, by AdamW with a short warm-up and a cosine decay."""
    keras.utils.set_random_seed(seed)
    model = training_model(graph, weights, outputs)
    variables = [variable.value for variable in model.trainable_variables]
    moments = [[tf.Variable(tf.zeros(variable.shape)) for _ in _BETAS] for variable in variables]

    # Keras's AdamW spells each update out in a dozen operators. XLA fuses them, but takes a second to compile, and its
    # convolutions are slow on a CPU. TensorFlow has one kernel for it.
    @tf.function(autograph=False)
    def step(inputs: tf.Tensor, wanted: tf.Tensor, rate: tf.Tensor, powers: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = [
                tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(wanted, tf.cast(logits, tf.float32)))
                for logits in tf.nest.flatten(model(inputs, training=True))
            ]
            loss = tf.add_n(losses)
        gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
        shared = dict(
            zip(("beta1", "beta2", "beta1_power", "beta2_power"), (*_BETAS, *tf.unstack(powers)), strict=True)
        )
        for variable, gradient, (mean, square) in zip(variables, gradients, moments, strict=True):
            if len(variable.shape) > 1:  # not biases, nor normalization
                variable.assign(variable * (1 - rate * WEIGHT_DECAY))
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle, m=mean.handle, v=square.handle, grad=gradient, lr=rate, epsilon=1e-7, **shared
            )
        return loss

    warm_up = steps // 20
    rates = np.r_[np.arange(warm_up) / max(warm_up, 1), np.cos(np.linspace(0, np.pi / 2, steps - warm_up, False)) ** 2]
    for number, (rate, batch) in enumerate(zip(learning_rate * rates, batches, strict=False), 1):
        if not math.isfinite(step(*batch, np.float32(rate), np.power(_BETAS, number, dtype=np.float32))):
            raise QlsearchError("Training diverged: the loss is not a number.")
    return weights_of(model)
