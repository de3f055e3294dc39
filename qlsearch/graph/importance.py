"""Ranks channels by how much they bring to the layers that read them."""

import numpy as np

from qlsearch.graph import kinds
from qlsearch.graph.coupling import Coupling, mixes_channels
from qlsearch.graph.folding import fold_batch_norm, normalizes_channels, scale_and_shift
from qlsearch.graph.graph import INPUT, Graph, Layer, Weights

_GATES = ("sigmoid", "hard_sigmoid")


def importance(graph: Graph, weights: Weights, coupling: Coupling) -> np.ndarray:
    """For each label, the squared norm of the weights that make it times that of the weights that read it.

    Unlike either norm alone, the product doesn't change when scale moves from one layer to the next.
    """
    graph, weights = fold_batch_norm(graph, weights)
    energies = {INPUT: np.ones(graph.input_shape[-1])}
    scores = np.zeros(coupling.count)
    for layer in graph.layers:
        sources = [energies[name] for name in layer.inputs]
        if mixes_channels(layer):
            flow = sources[0][:, np.newaxis] * _gains(layer, weights[layer.name])
            # Each reader has one vote, whatever its scale.
            np.add.at(scores, coupling.labels[layer.inputs[0]], flow.sum(axis=1) / (flow.sum() or 1))
            energies[layer.name] = flow.sum(axis=0) / (sources[0].mean() or 1) + _bias(layer, weights) ** 2
        else:
            energies[layer.name] = _passed_on(layer, sources, weights)
        if layer.config.get("activation") in _GATES:
            energies[layer.name] = np.ones(layer.shape[-1])  # a gate is half open even with no input
    return scores


def _squares(kernel: np.ndarray) -> np.ndarray:
    """Summed over the window."""
    return np.square(kernel, dtype=np.float64).reshape(-1, *kernel.shape[-2:]).sum(axis=0)


def _gains(layer: Layer, arrays: list[np.ndarray]) -> np.ndarray:
    """From each input channel to each output channel."""
    if layer.kind not in kinds.SEPARABLE:
        return _squares(arrays[0])
    depthwise = _squares(arrays[0])
    return np.einsum("cm,cmf->cf", depthwise, _squares(arrays[1]).reshape(*depthwise.shape, -1))


def _bias(layer: Layer, weights: Weights) -> np.ndarray:
    return weights[layer.name][-1] if layer.config.get("use_bias", True) else np.zeros(())


def _passed_on(layer: Layer, sources: list[np.ndarray], weights: Weights) -> np.ndarray:
    width = layer.shape[-1]
    if layer.kind in kinds.DEPTHWISE:
        return (sources[0][:, np.newaxis] * _squares(weights[layer.name][0])).ravel() + _bias(layer, weights) ** 2
    if normalizes_channels(layer):
        scale, shift = scale_and_shift(layer, weights)
        return sources[0] * scale**2 + shift**2
    if layer.kind == "Concatenate" and sum(map(len, sources)) == width:
        return np.concatenate(sources)
    # Repeating follows a Flatten or a broadcast. Where it is wrong, the channels are fixed anyway.
    repeated = [np.resize(source, width) for source in sources]
    return np.prod(repeated, axis=0) if layer.kind == "Multiply" else np.sum(repeated, axis=0)
