"""A graph as the Keras model that trains fastest on a CPU. Its weights are those of the stock layers, in float32."""

import os
from collections.abc import Sequence

import keras
import tensorflow as tf
from numpy._core._multiarray_umath import __cpu_features__

from qlsearch.cost.flops import flops
from qlsearch.graph.graph import Graph, Weights
from qlsearch.networks.model import build_model, has_gpu

_BFLOAT16_FROM_FLOPS = 5e6  # in a smaller network, the casts cost what they save
# oneDNN has bfloat16 kernels for these. The scaling of raw inputs is not among them, and so keeps its precision.
_BFLOAT16_KINDS = {
    *("Conv2D", "Dense", "BatchNormalization", "Activation", "ReLU", "Add", "Flatten", "Dropout"),
    *("MaxPooling2D", "AveragePooling2D"),
}


class _FusedNormalization(keras.layers.BatchNormalization):
    """Keras 3 spells batch normalization out in a dozen passes over the activations. TensorFlow has one kernel."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        if not (training and self.scale and self.center and len(inputs.shape) == 4 and self.axis in (-1, 3)):
            return super().call(inputs, training=training)
        outputs, *moments = tf.compat.v1.nn.fused_batch_norm(inputs, self.gamma, self.beta, epsilon=self.epsilon)
        for moving, moment in zip((self.moving_mean, self.moving_variance), moments, strict=True):
            moving.assign(moving * self.momentum + moment * (1 - self.momentum))
        return outputs


def gains_from_bfloat16(graph: Graph) -> bool:
    """Without the instructions or without oneDNN it is emulated, at a twentieth of the speed."""
    is_native = __cpu_features__.get("AVX512BF16") and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    is_plain = not any("Depthwise" in layer.kind or layer.config.get("groups", 1) > 1 for layer in graph.layers)
    return bool(is_native and is_plain and flops(graph) >= _BFLOAT16_FROM_FLOPS and not has_gpu())


def training_model(graph: Graph, weights: Weights, outputs: Sequence[str]) -> keras.Model:
    if gains_from_bfloat16(graph):
        layers = (
            layer.model_copy(update={"config": layer.config | {"dtype": "mixed_bfloat16"}})
            if layer.kind in _BFLOAT16_KINDS
            else layer
            for layer in graph.layers
        )
        graph = graph.model_copy(update={"layers": tuple(layers)})
    return build_model(graph, weights, outputs=outputs, replaced={"BatchNormalization": _FusedNormalization})
