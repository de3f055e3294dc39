"""Structured pruning: whole channels and units go, so the layers really shrink.

The input's channels and the logits stay, as does any channel that passes through a layer that ties it to others,
such as a grouped convolution or a layer normalisation.
"""

import numpy as np

from qlsearch.graph import kinds
from qlsearch.graph.coupling import Coupling, couple, mixes_channels
from qlsearch.graph.graph import Graph, Layer, Weights
from qlsearch.graph.importance import importance

# XNNPACK's kernels work on blocks of channels, so a width in between costs as much as the next multiple.
_BLOCK, _NARROW_BLOCK = 8, 4
_NARROW_BELOW = 32

Masks = dict[str, np.ndarray]  # for each layer's output, which indices of its last axis stay


def narrowed(graph: Graph, keep: float) -> Graph:
    """The graph that `pruned` gives, for counting its cost before any training. `keep` is a share of each width."""
    coupling = couple(graph)
    return _narrowed(graph, _masks(coupling, np.zeros(coupling.count), keep))


def pruned(graph: Graph, weights: Weights, keep: float) -> tuple[Graph, Weights]:
    """Keeps the most important channels. The result needs fine-tuning."""
    coupling = couple(graph)
    masks = _masks(coupling, importance(graph, weights, coupling), keep)
    sliced = {layer.name: _sliced(layer, weights[layer.name], masks) for layer in graph.layers if layer.name in weights}
    return _narrowed(graph, masks), sliced


def _kept_width(width: int, keep: float) -> int:
    block = _NARROW_BLOCK if width < _NARROW_BELOW else _BLOCK
    return width if keep == 1 else min(width, block * max(1, int(width * keep / block + 0.5)))


def _masks(coupling: Coupling, scores: np.ndarray, keep: float) -> Masks:
    if not 0 < keep <= 1:
        raise ValueError(f"keep is {keep}. Give the share of channels to keep: above 0, and at most 1.")
    stays = np.ones(coupling.count, bool)
    for group in coupling.groups:
        best_first = group[np.argsort(-scores[group], kind="stable")]
        stays[best_first[_kept_width(len(group), keep) :]] = False
    return {name: stays[labels] for name, labels in coupling.labels.items()}


def _narrowed(graph: Graph, masks: Masks) -> Graph:
    def resized(layer: Layer) -> Layer:
        width = int(masks[layer.name].sum())
        if width == layer.shape[-1]:
            return layer
        shape = (*layer.shape[:-1], width)
        sizes = {"units": width, "filters": width, "target_shape": list(shape)}
        config = {key: sizes.get(key, value) for key, value in layer.config.items()}
        return layer.model_copy(update={"shape": shape, "config": config})

    return graph.model_copy(update={"layers": tuple(map(resized, graph.layers))})


def _sliced(layer: Layer, arrays: list[np.ndarray], masks: Masks) -> list[np.ndarray]:
    reads, gives = masks[layer.inputs[0]], masks[layer.name]
    if reads.all() and gives.all():
        return arrays
    if layer.kind in kinds.SEPARABLE:
        depthwise, pointwise, *rest = arrays
        between = np.repeat(reads, depthwise.shape[-1])
        kernels = [depthwise[..., reads, :], pointwise[..., between, :][..., gives]]
    elif layer.kind in kinds.WITH_KERNEL:
        kernel, *rest = arrays
        kernels = [kernel[..., reads, :][..., gives] if mixes_channels(layer) else kernel[..., reads, :]]
    else:
        kernels, rest = [], arrays
    # A PReLU may share one slope among its channels.
    return [*kernels, *(array[..., gives] if array.shape[-1] == len(gives) else array for array in rest)]
