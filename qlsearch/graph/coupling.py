"""Finds the channels that must be removed together: those that an add, a gate or a depthwise layer lines up."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qlsearch.graph import kinds
from qlsearch.graph.folding import normalizes_channels
from qlsearch.graph.graph import INPUT, Graph, Layer, Shape

_FIXED = 0  # every channel that must stay is tied to this one
_SPATIAL = kinds.POOLING | kinds.PADDING | kinds.sliding("Cropping") | {"Resizing", "CenterCrop", "UpSampling2D"}


@dataclass(frozen=True)
class Coupling:
    # For each layer's output, a label for each index of its last axis. Equal labels stay or go together.
    labels: dict[str, np.ndarray]
    # The labels that may go. Those of one group are alike: whichever of them go, the same shapes are left.
    groups: list[np.ndarray]
    count: int


def mixes_channels(layer: Layer) -> bool:
    """Whether each output channel reads all the input channels, so that the two sides can be pruned apart."""
    return layer.kind in kinds.WITH_KERNEL - kinds.DEPTHWISE and layer.config.get("groups", 1) == 1


def couple(graph: Graph) -> Coupling:
    shapes = graph.shapes
    channels = {INPUT: np.full(graph.input_shape[-1], _FIXED)}
    makers = [INPUT]  # of each channel
    ties: list[tuple[np.ndarray, np.ndarray]] = []

    def fix(*names: str) -> None:
        ties.extend((channels[name], np.full_like(channels[name], _FIXED)) for name in names)

    for layer in graph.layers:
        width, sources = layer.shape[-1], [channels[name] for name in layer.inputs]
        if mixes_channels(layer):
            channels[layer.name] = np.arange(len(makers), len(makers) + width)
            makers += [layer.name] * width
        elif layer.kind == "Concatenate" and layer.config.get("axis", -1) in (-1, len(layer.shape)):
            channels[layer.name] = np.concatenate(sources)
        elif layer.kind in kinds.MERGING | {"Concatenate"}:
            first, *others = (source for source in sources if len(source) == width)  # the rest broadcast
            channels[layer.name] = first
            ties.extend((first, other) for other in others)
        elif (carried := _carried(layer, sources[0], shapes[layer.inputs[0]])) is not None:
            channels[layer.name] = carried
        else:
            channels[layer.name] = np.full(width, _FIXED)
            fix(*layer.inputs)
        if layer.config.get("activation") in ("softmax", "log_softmax"):
            fix(layer.name)
    fix(graph.prepared_at, graph.output)

    ends = np.concatenate(ties, axis=1)
    count, labels = connected_components(coo_array((np.ones(ends.shape[1]), ends), [len(makers)] * 2), directed=False)
    return Coupling({name: labels[ids] for name, ids in channels.items()}, _groups(labels, makers), count)


def _carried(layer: Layer, channels: np.ndarray, source: Shape) -> np.ndarray | None:
    """The output's channels, if each one depends on a single input channel."""
    width = layer.shape[-1]
    if layer.kind in kinds.DEPTHWISE:
        return np.repeat(channels, width // len(channels))
    if layer.kind in kinds.RESHAPING:
        is_followable = width in (source[-1], math.prod(source))
        return np.tile(channels, width // len(channels)) if is_followable else None
    if layer.kind in kinds.DROPOUT:
        return channels if (layer.config.get("noise_shape") or [1])[-1] in (1, None) else None
    if layer.kind == "Rescaling":
        return channels if all(np.size(value) == 1 for value in layer.config.values()) else None
    return channels if layer.kind in _SPATIAL | kinds.ACTIVATING or normalizes_channels(layer) else None


def _groups(labels: np.ndarray, makers: list[str]) -> list[np.ndarray]:
    makers_by_label = defaultdict(list)
    for label, maker in zip(labels, makers, strict=True):
        makers_by_label[label].append(maker)
    del makers_by_label[labels[_FIXED]]
    groups = defaultdict(list)
    for label, its_makers in makers_by_label.items():
        groups[tuple(its_makers)].append(label)
    return [np.array(group) for group in groups.values()]
