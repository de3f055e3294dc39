"""Builds a graph layer by layer, working out each shape as Keras would."""

import math
from typing import Any

from qlsearch.graph.graph import INPUT, Graph, Layer, Shape

Size = int | list[int]  # the same on every axis, or one for each


class ShapeError(ValueError):
    """The feature map has become too small for the next layer."""


def output_size(size: int, kernel: int, stride: int, padding: str) -> int:
    """cDeepArch's Eq. 2, for Keras's two kinds of padding."""
    padded = size + kernel - 1 if padding == "same" else size
    if padded < kernel:
        raise ShapeError(f"a window of {kernel} doesn't fit a feature map of {size}")
    return (padded - kernel) // stride + 1


class Sketch:
    """Windows slide over however many axes the input has: one for sensor windows, two for images."""

    def __init__(self, shape: Shape, *, start: str = INPUT, prefix: str = "") -> None:
        self.input_shape, self.shape, self.last, self.prefix = shape, shape, start, prefix
        self.layers: list[Layer] = []
        self.prepared_at = INPUT

    def add(self, kind: str, shape: Shape | None = None, *, also: tuple[str, ...] = (), **config: Any) -> str:
        name = f"{self.prefix}{kind.lower()}_{sum(layer.kind == kind for layer in self.layers) + 1}"
        self.shape = shape or self.shape
        self.layers.append(Layer(name=name, kind=kind, config=config, inputs=(self.last, *also), shape=self.shape))
        self.last = name
        return name

    def convolve(self, filters: int, kernel: Size, stride: Size = 1, padding: str = "same", **config: Any) -> None:
        shape = (*self._slid(kernel, stride, padding), filters)
        window: dict[str, Any] = {"kernel_size": self._each(kernel), "strides": self._each(stride), "padding": padding}
        self.add(f"Conv{self.axes}D", shape, filters=filters, **window, **config)

    def depthwise(self, kernel: int, stride: int = 1, padding: str = "same", **config: Any) -> None:
        shape = (*self._slid(kernel, stride, padding), self.shape[-1])
        window: dict[str, Any] = {"kernel_size": self._each(kernel), "strides": self._each(stride), "padding": padding}
        self.add(f"DepthwiseConv{self.axes}D", shape, **window, **config)

    def normalize_and_activate(self, activation: str = "relu") -> None:
        """Conversion folds the normalisation into the layer before it, so it costs nothing in the file."""
        self.add("BatchNormalization", momentum=0.9)
        self.add("Activation", activation=activation)

    def pool(self, size: int = 2, kind: str = "Max") -> None:
        sizes = [min(size, side) for side in self.shape[:-1]]
        shape = (*(side // window for side, window in zip(self.shape, sizes, strict=False)), self.shape[-1])
        self.add(f"{kind}Pooling{self.axes}D", shape, pool_size=sizes, strides=sizes)

    def pool_to(self, grid: int) -> None:
        """Averages the map down to about `grid` cells a side."""
        if self.axes and (size := max(self.shape[:-1]) // grid) > 1:
            self.pool(size, "Average")

    def dense(self, units: int, activation: str | None = None) -> None:
        self.flatten()
        self.add("Dense", (units,), units=units, activation=activation)

    def flatten(self) -> None:
        if self.axes:
            self.add("Flatten", (math.prod(self.shape),))

    def reshape(self, *shape: int) -> None:
        self.add("Reshape", shape, target_shape=list(shape))

    def end_preparation(self) -> None:
        self.prepared_at = self.last

    def graph(self) -> Graph:
        return Graph(input_shape=self.input_shape, layers=tuple(self.layers), prepared_at=self.prepared_at)

    @property
    def axes(self) -> int:
        return len(self.shape) - 1

    def _each(self, size: Size) -> list[int]:
        return [size] * self.axes if isinstance(size, int) else size

    def _slid(self, kernel: Size, stride: Size, padding: str) -> Shape:
        axes = zip(self.shape[:-1], self._each(kernel), self._each(stride), strict=True)
        return tuple(output_size(*axis, padding) for axis in axes)
