"""The one bridge to tensorflow-model-optimization, which only accepts Keras 2: it trains a `tf_keras` twin."""

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, assert_never
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from qlsearch.graph import kinds
from qlsearch.graph.graph import Graph, Layer, Weights
from qlsearch.graph.techniques import Clustering, MagnitudePruning, QuantizationAware, Technique
from qlsearch.networks.model import build_model

Batches = Iterator[tuple[np.ndarray, np.ndarray]]  # raw inputs, and a row of target probabilities for each
Wrap = Callable[[Layer, Any], Any]  # from a graph layer and its twin, to what trains in the twin's place

# tfmot spares depthwise kernels: they hold few weights, and each one matters.
_COMPRESSIBLE = kinds.WITH_KERNEL - kinds.DEPTHWISE
_PRUNING_SHARE = 2 / 3  # of the steps; the rest recover with the zeros fixed
_PRUNING_ROUNDS = 20
_MOVING_VALUES_ONLY = kinds.RESHAPING | kinds.DROPOUT | kinds.PADDING | kinds.sliding("MaxPooling", "GlobalMaxPooling")


def fine_tune(
    graph: Graph, weights: Weights, technique: Technique, batches: Batches, steps: int, learning_rate: float
) -> Weights:
    """Plain weights for the same graph, as the last forward pass saw them: rounded, masked or clustered."""
    tf_keras, tfmot = _import_libraries()
    callbacks = []
    match technique:
        case QuantizationAware():
            wrap = _quantizing(tfmot, graph)
        case MagnitudePruning():
            wrap = _pruning(tfmot, technique.sparsity, steps)
            callbacks.append(tfmot.sparsity.keras.UpdatePruningStep())
        case Clustering():
            wrap = _clustering(tfmot, technique.clusters)
        case _:
            assert_never(technique)

    # Keras 2 lacks some activations, and has another hard sigmoid.
    activations = {layer.config.get("activation") for layer in graph.layers} - {None}
    with tf_keras.utils.custom_object_scope({name: keras.activations.get(name) for name in activations}):
        twin = build_model(graph, weights, library=tf_keras)
    attributes = {layer: [_attribute(weight) for weight in layer.weights] for layer in twin.layers if layer.weights}
    layers = {layer.name: layer for layer in graph.layers}
    model = tf_keras.models.clone_model(twin, clone_function=lambda live: wrap(layers[live.name], live))

    optimizer = tf_keras.optimizers.Adam(tf_keras.optimizers.schedules.CosineDecay(learning_rate, steps))
    model.compile(optimizer, tf_keras.losses.CategoricalCrossentropy(from_logits=True))
    # `fit` reads ahead, and only warns when it runs out.
    drawn = itertools.count()
    generator = (batch for batch, _ in zip(itertools.islice(batches, steps), drawn, strict=False))
    model.fit(generator, steps_per_epoch=steps, callbacks=callbacks, verbose=0)
    if (done := next(drawn)) < steps:
        raise ValueError(f"The batches ran out after {done} of {steps} steps. Pass an iterator that repeats.")

    # On each call a wrapper puts the weights that it derives on its layer. An eager call makes them readable.
    model(np.zeros((1, *graph.input_shape), np.float32), training=False)
    return {layer.name: [getattr(layer, name).numpy() for name in names] for layer, names in attributes.items()}


def _import_libraries() -> tuple[ModuleType, ModuleType]:
    # tfmot sets TF_USE_LEGACY_KERAS, which every later child process would inherit.
    with mock.patch.dict(os.environ):
        import tensorflow_model_optimization
        import tf_keras
    return tf_keras, tensorflow_model_optimization


def _attribute(weight: tf.Variable) -> str:
    """'dense/kernel:0' is the layer's `kernel`."""
    return str(weight.name.rpartition("/")[2].partition(":")[0])


def _pruning(tfmot: ModuleType, sparsity: float, steps: int) -> Wrap:
    ramp = math.ceil(steps * _PRUNING_SHARE)
    every = math.ceil(ramp / _PRUNING_ROUNDS)
    # The last round must fall on the ramp's end, or the sparsity stops short.
    schedule = tfmot.sparsity.keras.PolynomialDecay(0.0, sparsity, 0, ramp // every * every, frequency=every)

    def wrap(layer: Layer, live: Any) -> Any:
        return tfmot.sparsity.keras.prune_low_magnitude(live, schedule) if layer.kind in _COMPRESSIBLE else live

    return wrap


def _clustering(tfmot: ModuleType, clusters: int) -> Wrap:
    start = tfmot.clustering.keras.CentroidInitialization.KMEANS_PLUS_PLUS

    def wrap(layer: Layer, live: Any) -> Any:
        if layer.kind not in _COMPRESSIBLE:
            return live
        kernel = live.pointwise_kernel if layer.kind in kinds.SEPARABLE else live.kernel
        has_more_values = len(np.unique(kernel)) > clusters
        return tfmot.clustering.keras.cluster_weights(live, clusters, start) if has_more_values else live

    return wrap


def _quantizing(tfmot: ModuleType, graph: Graph) -> Wrap:
    """Rounds what LiteRT's post-training int8 conversion will round.

    tfmot's own scheme refuses many layers, and its activation ranges start at +-6 and take thousands of steps to move.
    """
    quantization = tfmot.quantization.keras
    readers = defaultdict(list)
    for layer in graph.layers:
        for name in layer.inputs:
            readers[name].append(layer)
    in_float = set(itertools.takewhile(lambda name: name != graph.prepared_at, graph.shapes))
    # Each batch's own range stands for the one that calibration will find.
    output_quantizer = quantization.quantizers.LastValueQuantizer(
        num_bits=8, per_axis=False, symmetric=False, narrow_range=False
    )

    def wrap(layer: Layer, live: Any) -> Any:
        is_fused = len(readers[layer.name]) == 1 and _fuses_backwards(readers[layer.name][0])
        rounds_output = layer.name == graph.prepared_at or not (is_fused or layer.kind in _MOVING_VALUES_ONLY)
        kernels = [name for name in map(_attribute, live.weights) if name.endswith("kernel")]
        if layer.name in in_float or not (kernels or rounds_output):
            return live
        return quantization.QuantizeWrapperV2(live, _Int8Config(kernels, [output_quantizer] if rounds_output else []))

    return wrap


def _fuses_backwards(layer: Layer) -> bool:
    is_relu = layer.kind == "ReLU" and not layer.config.get("negative_slope")
    is_relu_activation = layer.kind == "Activation" and layer.config["activation"] == "relu"
    return is_relu or is_relu_activation or layer.kind == "BatchNormalization"


class _Int8Config:
    """tfmot's `QuantizeConfig`, without the base class, which only exists once tfmot is imported."""

    def __init__(self, kernels: list[str], output_quantizers: list[Any]) -> None:
        self.kernels, self.output_quantizers = kernels, output_quantizers

    def get_weights_and_quantizers(self, layer: Any) -> list[tuple[Any, _KernelQuantizer]]:
        return [(getattr(layer, name), _KernelQuantizer(name == "depthwise_kernel")) for name in self.kernels]

    def set_quantize_weights(self, layer: Any, rounded: list[Any]) -> None:
        for name, kernel in zip(self.kernels, rounded, strict=True):
            setattr(layer, name, kernel)

    def get_activations_and_quantizers(self, layer: Any) -> list[Any]:
        return []  # a layer's own activation comes before its output's quantizer

    def set_quantize_activations(self, layer: Any, activations: list[Any]) -> None:
        pass

    def get_output_quantizers(self, layer: Any) -> list[Any]:
        return self.output_quantizers


class _KernelQuantizer:
    """tfmot's `Quantizer`, with LiteRT's symmetric scale per output channel, for a kernel of any rank.

    Folding batch normalisation only multiplies that scale, so the same integers come out with or without it.
    """

    def __init__(self, is_depthwise: bool) -> None:
        self.output_axes = 2 if is_depthwise else 1

    def build(self, shape: Any, name: str, layer: Any) -> dict[str, Any]:
        return {}

    def __call__(self, kernel: Any, training: bool, weights: dict[str, Any]) -> Any:
        columns = tf.reshape(kernel, (-1, math.prod(kernel.shape[-self.output_axes :])))
        scale = tf.reduce_max(tf.abs(columns), axis=0) / np.iinfo(np.int8).max
        rounded = tf.reshape(tf.round(tf.math.divide_no_nan(columns, scale)) * scale, kernel.shape)
        return kernel + tf.stop_gradient(rounded - kernel)
