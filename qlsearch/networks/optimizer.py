"""How gradients change weights: AdamW, or for convolutions Muon, with which they learn from far fewer examples.

Keras has both, but spells each update out in a dozen operators, which take longer than a small network's own work.
"""

import math

import keras
import tensorflow as tf

WEIGHT_DECAY = 0.05
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.999
_MUON_RATE = 2.5  # of AdamW's
_ADAM_STEP = 0.2  # the usual size of an entry of its update, in learning rates
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Jordan et al., 2024
_NEWTON_SCHULZ_STEPS = 3


class Optimizer:
    def __init__(self, model: keras.Model, *, muon: bool) -> None:
        self.variables = [variable.value for variable in model.trainable_variables]
        # A dense layer uses each weight once an example, so there Muon would take as long as the rest of the step.
        kinds = (keras.layers.Conv1D, keras.layers.Conv2D) if muon else ()
        self._muon = {id(layer.kernel.value) for layer in model.layers if isinstance(layer, kinds)}
        self._moments = [[tf.Variable(tf.zeros(v.shape)) for _ in range(2)] for v in self.variables]
        self._steps = tf.Variable(0.0)

    def apply(self, gradients: list[tf.Tensor], rate: tf.Tensor) -> None:
        steps = self._steps.assign_add(1.0)
        adam = {"lr": rate, "beta1": _MOMENTUM, "beta2": _SQUARES_MOMENTUM, "epsilon": 1e-7}
        adam |= {"beta1_power": _MOMENTUM**steps, "beta2_power": _SQUARES_MOMENTUM**steps}
        for variable, gradient, (mean, square) in zip(self.variables, gradients, self._moments, strict=True):
            if id(variable) in self._muon:
                ahead = gradient + _MOMENTUM * mean.assign(_MOMENTUM * mean + gradient)
                variable.assign_sub(rate * _MUON_RATE * (orthogonalized(ahead) + WEIGHT_DECAY * variable))
                continue
            if len(variable.shape) > 1:  # not biases, nor a normalization's own
                variable.assign(variable * (1 - rate * WEIGHT_DECAY))
            tf.raw_ops.ResourceApplyAdam(var=variable.handle, m=mean.handle, v=square.handle, grad=gradient, **adam)


def orthogonalized(update: tf.Tensor) -> tf.Tensor:
    """With its singular values brought near each other, so that the weak directions learn too; sized like Adam's."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix /= tf.norm(matrix) + 1e-12
    first, second, third = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = first * matrix + matrix @ (second * gram + third * gram @ gram)
    return tf.reshape(matrix, update.shape) * (_ADAM_STEP * math.sqrt(max(matrix.shape)))
