"""cDeepArch's sizing of convolutions to a FLOP budget (Eq. 1-6), for stride 1 and padding that keeps the size."""

import math

from qlsearch.cost.flops import convolution_flops
from qlsearch.graph.graph import Shape

ALPHA = 0.8  # the convolutions' share of the budget
BETAS = (0.1, 0.6, 0.3)  # each layer's share of that


def layer_flops(source: Shape, kernel: int, filters: int) -> int:
    return convolution_flops(math.prod(source[:-1]), filters, kernel ** (len(source) - 1), source[-1])


def most_filters(source: Shape, kernel: int, allowance: float) -> int:
    return int(allowance // layer_flops(source, kernel, 1))


def separated(source: Shape, kernel: int, filters: int) -> tuple[int, int]:
    """The kernel and feature maps of two sub-layers that together cost no more than the one that they replace.

    The kernel is Eq. 6's. Eq. 5 gives the second sub-layer the first one's few input channels, when it really has
    as many as there are feature maps; so the maps shrink until the true count fits.
    """
    allowance = layer_flops(source, kernel, filters)
    small = max(1, math.floor(math.sqrt((kernel**2 - 1 / source[-1]) / 2)))
    while (
        filters
        and layer_flops(source, small, filters) + layer_flops((*source[:-1], filters), small, filters) > allowance
    ):
        filters -= 1
    return small, filters
