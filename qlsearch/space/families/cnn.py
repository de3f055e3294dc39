"""Compact CNNs for images and sensor windows, shaped for XNNPACK's int8 kernels."""

from typing import Any

from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import Sketch
from qlsearch.space.families.family import Choices, Count, CountOrNone, Depth, Family, image_input

_NOMINAL_SIDE = 32  # larger inputs are first brought down to about this


class Cnn(Family):
    width: Choices[Count] = (16,)
    stride: Choices[Count] = (2,)
    stages: Choices[Depth] = (2,)
    layers: Choices[Depth] = (1,)
    separable: Choices[bool] = (False,)
    hidden: Choices[CountOrNone] = (0,)

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        sketch = image_input(data)
        scale = 1 << (max(1, min(sketch.shape[:-1]) // _NOMINAL_SIDE).bit_length() - 1)
        _stem(sketch, chosen["width"], chosen["stride"] * scale)
        for stage in range(chosen["stages"]):
            for layer in range(chosen["layers"]):
                stride = 2 if stage and not layer and min(sketch.shape[:-1]) > 4 else 1
                if chosen["separable"]:
                    sketch.depthwise(3, stride, use_bias=False)
                kernel, stride = (1, 1) if chosen["separable"] else (3, stride)
                sketch.convolve(chosen["width"] << stage, kernel, stride, use_bias=False)
                sketch.normalize_and_activate()
        sketch.pool_to(3)
        sketch.add("Dropout", rate=0.1)
        if chosen["hidden"]:
            sketch.dense(chosen["hidden"], "relu")
        return sketch


def _stem(sketch: Sketch, filters: int, stride: int) -> None:
    *sides, channels = sketch.shape
    if stride > 1 and sides[-1] % stride == 0:
        # The kernels work on 8 channels at a time, and an image has 1 or 3. Reading `stride` neighbouring pixels as
        # channels is a reshape, which is free, and gives the same convolution with far less padding.
        sketch.reshape(*sides[:-1], sides[-1] // stride, channels * stride)
        others = len(sides) - 1
        sketch.convolve(filters, [2 * stride] * others + [2], [stride] * others + [1], use_bias=False)
    else:
        sketch.convolve(filters, max(3, stride + 1), stride, use_bias=False)
    sketch.normalize_and_activate()
