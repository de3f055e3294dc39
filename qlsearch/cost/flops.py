"""Operation and parameter counts.

A "FLOP" is cDeepArch's (Eq. 3): one for each multiply-accumulate, and one for each bias. Other layers count one for
each value that they compute or, for pooling, read. Layers that only move values, or that conversion fuses into the
layer before them, are free.
"""

import math

from qlsearch.graph.graph import Graph, Layer, Shape
from qlsearch.graph.kinds import MERGING, WITH_KERNEL

_ELEMENTWISE = {
    "Rescaling",
    "Normalization",
    "UnitNormalization",
    "LayerNormalization",
    "BatchNormalization",
    "Resizing",
    "PReLU",
    "ELU",
}
_FUSED_ACTIVATIONS = (None, "linear", "relu", "relu6")


def convolution_flops(positions: int, filters: int, window: int, channels: int) -> int:
    """Eq. 3: Wo x Wo x D x (F x F x C + 1)."""
    return positions * filters * (window * channels + 1)


def flops(graph: Graph) -> int:
    shapes, kinds = graph.shapes, {layer.name: layer.kind for layer in graph.layers}
    return sum(
        _layer_flops(layer, shapes[layer.inputs[0]])
        for layer in graph.layers
        if not (layer.kind == "BatchNormalization" and kinds.get(layer.inputs[0]) in WITH_KERNEL)
    )


def parameters(graph: Graph) -> dict[str, int]:
    """Kernel and bias entries by layer, for the layers that have a kernel."""
    shapes = graph.shapes
    return {
        layer.name: _kernel_entries(layer, shapes[layer.inputs[0]])
        + layer.config.get("use_bias", True) * layer.shape[-1]
        for layer in graph.layers
        if layer.kind in WITH_KERNEL
    }


def _window(size: int | list[int], axes: int) -> int:
    return size**axes if isinstance(size, int) else math.prod(size)


def _kernel_entries(layer: Layer, source: Shape) -> int:
    channels, filters = source[-1], layer.shape[-1]
    if layer.kind == "Dense":
        return channels * filters
    window = _window(layer.config["kernel_size"], len(source) - 1)
    if layer.kind.startswith("Depthwise"):
        return window * filters
    if layer.kind.startswith("Separable"):
        return int(channels * layer.config.get("depth_multiplier", 1) * (window + filters))
    return int(window * channels // layer.config.get("groups", 1) * filters)


def _layer_flops(layer: Layer, source: Shape) -> int:
    values = math.prod(layer.shape)
    activating = 0 if layer.config.get("activation") in _FUSED_ACTIVATIONS else values
    if layer.kind in WITH_KERNEL:
        return math.prod(layer.shape[:-1]) * _kernel_entries(layer, source) + values + activating
    if layer.kind.startswith("Global"):
        return math.prod(source)
    if "Pool" in layer.kind:
        return values * _window(layer.config.get("pool_size", 2), len(source) - 1)
    if layer.kind in MERGING:
        return values * (len(layer.inputs) - 1)
    return values if layer.kind in _ELEMENTWISE else activating
