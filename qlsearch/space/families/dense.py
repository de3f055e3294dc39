"""Fully connected nets: for surveys, by far the fastest at any accuracy."""

from typing import Annotated, Any

from pydantic import Field

from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import Sketch
from qlsearch.space.families.family import Choices, Count, CountOrNone, Depth, Family, Share, scaled_input

_UNIT_LENGTH_GAIN = 4.0


class Dense(Family):
    needs_axes = False

    width: Choices[Count] = (128,)
    depth: Choices[Depth] = (1,)
    bottleneck: Choices[CountOrNone] = (0,)
    dropout: Choices[Share] = (0.0,)
    relative: Choices[bool] = (True,)
    power: Choices[Annotated[int, Field(ge=1, le=6)]] = (3,)

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        sketch = scaled_input(data)
        if data.is_survey:
            signals = sketch.last
            for _ in range(chosen["power"] - 1):  # favours the strong signals, which are the reliable ones
                sketch.add("Multiply", also=(signals,))
            if chosen["relative"]:  # unit length takes out much of a phone's own gain
                sketch.add("UnitNormalization")
            sketch.end_preparation()
            if chosen["relative"]:
                sketch.add("Rescaling", scale=_UNIT_LENGTH_GAIN)
        elif len(data.input_shape) == 3:
            sketch.pool_to(16)
        for _ in range(chosen["depth"]):
            sketch.dense(chosen["width"], "relu")
        if chosen["dropout"]:
            sketch.add("Dropout", rate=chosen["dropout"])
        if 0 < chosen["bottleneck"] < chosen["width"]:
            sketch.dense(chosen["bottleneck"])
        return sketch
