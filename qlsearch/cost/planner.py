"""cDeepArch's sizing of convolutions to a FLOP budget (Eq. 1-6), for stride 1 and padding that keeps the size."""

import copy
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from qlsearch.cost.flops import convolution_flops, flops
from qlsearch.graph.graph import Shape
from qlsearch.graph.sketch import ShapeError, Sketch

ALPHA = 0.8  # the convolutions' share of the budget
BETAS = (0.1, 0.6, 0.3)  # each layer's share of that
MOST_FILTERS = 65_536


@dataclass(frozen=True)
class Design:
    """All that is chosen. The feature maps follow from it."""

    budget: float
    kernels: tuple[int, ...]
    alpha: float = ALPHA
    betas: tuple[float, ...] = BETAS
    separation: str = "none"  # the numbers of the layers that become two, such as "13"
    late_pooling: bool = True
    activations: str = "mixed"


@dataclass(frozen=True)
class Convolution:
    kernel: int
    filters: int
    sub_layers: int

    def flops(self, source: Shape) -> int:
        """Eq. 3. Eq. 5 would give a second sub-layer the first one's few input channels; it has `filters` of them."""
        *sides, channels = source
        return sum(
            convolution_flops(math.prod(sides), self.filters, self.kernel ** len(sides), inputs)
            for inputs in (channels, self.filters)[: self.sub_layers]
        )


@dataclass(frozen=True)
class Sized:
    convolution: Convolution
    flops: int
    allowance: float
    is_narrowed: bool  # below its allowance, to leave room for pooling and the output layer


def size_layers(start: Sketch, design: Design, outputs: int) -> list[Sized]:
    """Each layer gets the most feature maps that its allowance (Eq. 4) and the whole network's budget both permit."""
    found: list[Sized] = []
    for index, beta in enumerate(design.betas):
        before = [each.convolution for each in found]
        source = drawn(start, design, before).shape
        allowance = design.budget * design.alpha * beta
        kernel, sub_layers = design.kernels[index], 1 + (str(index + 1) in design.separation)
        allowed = _most_filters(source, kernel, 1, allowance, MOST_FILTERS)
        if sub_layers > 1:  # the pair may cost what the single layer would have
            replaced, kernel = Convolution(kernel, allowed, 1).flops(source), separated_kernel(source, kernel)
            allowed = _most_filters(source, kernel, 2, replaced, allowed)
        if not allowed:
            raise ShapeError(f"convolution {index + 1} can't have one feature map within {allowance:.3g} FLOPs")
        least = partial(_least_flops, start, design, outputs, before, kernel, sub_layers)
        filters = allowed if least(allowed) <= design.budget else _most(least, design.budget, allowed)
        if not filters:
            raise ShapeError(f"one feature map a layer takes {least(1):.3g} FLOPs with the output layer")
        convolution = Convolution(kernel, filters, sub_layers)
        found.append(Sized(convolution, convolution.flops(source), allowance, filters < allowed))
    return found


def separated_kernel(source: Shape, kernel: int) -> int:
    """Eq. 6, for any number of axes.

    >>> separated_kernel((32, 32, 3), 5), separated_kernel((32, 32, 64), 7)
    (3, 4)
    """
    axes = len(source) - 1
    return max(1, math.floor(((kernel**axes - 1 / source[-1]) / 2) ** (1 / axes)))


def drawn(start: Sketch, design: Design, convolutions: Sequence[Convolution]) -> Sketch:
    sketch = copy.copy(start)
    sketch.layers = list(start.layers)
    for number, convolution in enumerate(convolutions, 1):
        mixed = "relu" if number == len(design.betas) else "elu"
        for _ in range(convolution.sub_layers):
            sketch.convolve(convolution.filters, convolution.kernel, use_bias=False)
            sketch.normalize_and_activate(mixed if design.activations == "mixed" else design.activations)
        if number > 1 or not design.late_pooling:
            sketch.pool()
    return sketch


def with_output(start: Sketch, design: Design, convolutions: Sequence[Convolution], outputs: int) -> Sketch:
    sketch = drawn(start, design, convolutions)
    sketch.dense(outputs)
    return sketch


def _least_flops(
    start: Sketch, design: Design, outputs: int, before: list[Convolution], kernel: int, sub_layers: int, filters: int
) -> int:
    """Of the whole network, if every later layer has a single feature map."""
    layers = [*before, Convolution(kernel, filters, sub_layers)]
    later = [Convolution(size, 1, 1) for size in design.kernels[len(layers) :]]
    return flops(with_output(start, design, [*layers, *later], outputs).graph())


def _most_filters(source: Shape, kernel: int, sub_layers: int, limit: float, top: int) -> int:
    return _most(lambda filters: Convolution(kernel, filters, sub_layers).flops(source), limit, top)


def _most(cost: Callable[[int], float], limit: float, top: int) -> int:
    """The largest count up to `top` whose cost is within `limit`, or zero."""
    return bisect_right(range(1, top + 1), limit, key=cost)
