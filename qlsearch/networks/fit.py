"""The one training loop."""

import itertools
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
_FUSED_UPDATE_FROM_WEIGHTS = 1_000_000  # below this, compiling takes longer than it saves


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
    variables = model.trainable_variables
    warm_up = steps // 20
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=learning_rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=WEIGHT_DECAY)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    optimizer.build(variables)

    @tf.function(jit_compile=model.count_params() >= _FUSED_UPDATE_FROM_WEIGHTS, autograph=False)
    def update(gradients: list[tf.Tensor]) -> None:
        optimizer.apply(gradients, variables)

    # XLA fuses a dense net's many small operations; on a CPU its convolutions are slower than TensorFlow's own.
    @tf.function(jit_compile=not any("Conv" in layer.kind for layer in graph.layers), autograph=False)
    def step(inputs: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = [
                tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(wanted, tf.cast(logits, tf.float32)))
                for logits in tf.nest.flatten(model(inputs, training=True))
            ]
            loss = tf.add_n(losses)
        update(tape.gradient(loss, variables))
        return loss

    for inputs, wanted in itertools.islice(batches, steps):
        if not math.isfinite(step(inputs, wanted)):
            raise QlsearchError("Training diverged: the loss is not a number.")
    return weights_of(model)
