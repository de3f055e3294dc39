"""QuickLoc's section 9.1: one convolution, then pairs of depthwise and pointwise ones."""

from typing import Any

from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import Sketch
from qlsearch.space.families.family import Choices, Count, Depth, Family, image_input


class Dscp(Family):
    filters: Choices[Count] = (16,)
    pairs: Choices[Depth] = (3,)

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        sketch = image_input(data)
        sketch.convolve(chosen["filters"], 3, activation="relu")
        for index in range(chosen["pairs"]):
            sketch.depthwise(3, stride=1 + index % 2)
            sketch.convolve(chosen["filters"] << (index + 1), 1, activation="relu")
        return sketch
