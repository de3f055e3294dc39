"""A flat list of stock Keras layers, with the shape that each one gives."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import Field

from qlsearch.values import Frozen

INPUT = "input"

Shape = tuple[int, ...]  # without the batch axis
Weights = dict[str, list[np.ndarray]]  # by layer name, in the order of Keras's `get_weights`


class Layer(Frozen):
    name: str
    kind: str  # a class in `keras.layers`
    config: dict[str, Any] = Field(default_factory=dict)  # its constructor's arguments, as plain JSON
    inputs: tuple[str, ...]
    shape: Shape


class Graph(Frozen):
    """Layers in running order, channels last. The last one gives the output: logits, for a whole classifier."""

    input_shape: Shape
    layers: tuple[Layer, ...]
    # Layers up to this one prepare the raw input, and stay float32 in a stage of their own.
    prepared_at: str = INPUT

    @property
    def output(self) -> str:
        return self.layers[-1].name if self.layers else INPUT

    @property
    def shapes(self) -> dict[str, Shape]:
        return {INPUT: self.input_shape} | {layer.name: layer.shape for layer in self.layers}

    def between(self, start: str, end: str) -> Graph:
        """The layers that compute `end` from `start`, which becomes the input."""
        needed = {end}
        kept: list[Layer] = []
        for layer in reversed(self.layers):
            if layer.name in needed and layer.name != start:
                needed.update(layer.inputs)
                inputs = tuple(INPUT if name == start else name for name in layer.inputs)
                kept.append(layer.model_copy(update={"inputs": inputs}))
        prepared_at = self.prepared_at if any(layer.name == self.prepared_at for layer in kept) else INPUT
        return Graph(input_shape=self.shapes[start], layers=tuple(reversed(kept)), prepared_at=prepared_at)

    def extended(self, layers: Iterable[Layer]) -> Graph:
        return self.model_copy(update={"layers": (*self.layers, *layers)})
