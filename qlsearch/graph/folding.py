"""Folds batch normalisation into the kernel before it, which changes no output at inference."""

from collections import Counter

import numpy as np

from qlsearch.graph.graph import Graph, Layer, Weights
from qlsearch.graph.kinds import DEPTHWISE, WITH_KERNEL

_KERAS_EPSILON = 1e-3


def fold_batch_norm(graph: Graph, weights: Weights) -> tuple[Graph, Weights]:
    """A folded pair takes the name of its first layer. A normalisation that can't be folded exactly stays."""
    readers = Counter(name for layer in graph.layers for name in layer.inputs)
    weights = dict(weights)
    kept: dict[str, Layer] = {}
    folded_into: dict[str, str] = {}
    for layer in graph.layers:
        inputs = tuple(folded_into.get(name, name) for name in layer.inputs)
        source = kept.get(inputs[0])
        if (
            source is not None
            and _can_fold(source, layer)
            and readers[layer.inputs[0]] == 1
            and layer.inputs[0] != graph.prepared_at
            and {source.name, layer.name} <= weights.keys()
        ):
            weights[source.name] = _scaled(source, weights[source.name], *scale_and_shift(layer, weights))
            del weights[layer.name]
            kept[source.name] = source.model_copy(update={"config": source.config | {"use_bias": True}})
            folded_into[layer.name] = source.name
        else:
            kept[layer.name] = layer.model_copy(update={"inputs": inputs})
    prepared_at = folded_into.get(graph.prepared_at, graph.prepared_at)
    return Graph(input_shape=graph.input_shape, layers=tuple(kept.values()), prepared_at=prepared_at), weights


def normalizes_channels(layer: Layer) -> bool:
    return layer.kind == "BatchNormalization" and layer.config.get("axis", -1) in (-1, len(layer.shape))


def scale_and_shift(normalization: Layer, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """At inference the layer gives `x * scale + shift`."""
    *learnt, mean, variance = (array.astype(np.float64) for array in weights[normalization.name])
    gamma = learnt[0] if normalization.config.get("scale", True) else 1.0
    beta = learnt[-1] if normalization.config.get("center", True) else 0.0
    scale = gamma / np.sqrt(variance + normalization.config.get("epsilon", _KERAS_EPSILON))
    return scale, beta - mean * scale


def _can_fold(source: Layer, layer: Layer) -> bool:
    is_linear = source.config.get("activation") in (None, "linear")
    return normalizes_channels(layer) and source.kind in WITH_KERNEL and is_linear


def _scaled(layer: Layer, arrays: list[np.ndarray], scale: np.ndarray, shift: np.ndarray) -> list[np.ndarray]:
    *earlier, kernel, bias = arrays if layer.config.get("use_bias", True) else [*arrays, np.zeros(())]
    # A depthwise kernel spreads its output channels over its last two axes.
    kernel = kernel * (scale.reshape(kernel.shape[-2:]) if layer.kind in DEPTHWISE else scale)
    return [*earlier, kernel.astype(np.float32), (bias * scale + shift).astype(np.float32)]
