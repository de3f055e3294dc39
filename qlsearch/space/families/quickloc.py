"""QuickLoc's CNN (section 6): unpadded convolutions whose filters double, straight into the output layer."""

from typing import Any

from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import Sketch
from qlsearch.space.families.family import Choices, Count, CountOrNone, Depth, Family, image_input


class QuickLoc(Family):
    filters: Choices[Count] = (32,)
    depth: Choices[Depth] = (3,)
    kernel: Choices[Count] = (2,)
    stride: Choices[Count] = (1,)
    pooling: Choices[bool] = (False,)
    hidden: Choices[CountOrNone] = (0,)

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        sketch = image_input(data)
        for index in range(chosen["depth"]):
            sketch.convolve(chosen["filters"] << index, chosen["kernel"], chosen["stride"], "valid", activation="relu")
            if chosen["pooling"]:
                sketch.pool()
        if chosen["hidden"]:
            sketch.dense(chosen["hidden"], "relu")
        return sketch
