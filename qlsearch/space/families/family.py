"""What every backbone family has: lists of choices, and a way to draw a network from one choice of each."""

import math
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from qlsearch.data.dataset import DataSummary
from qlsearch.data.samples import NOT_HEARD
from qlsearch.graph.sketch import Sketch
from qlsearch.values import Frozen

# A list of values for the search to choose from, the first tried first. A lone value fixes the choice.
type Choices[T] = Annotated[
    tuple[T, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
    Field(min_length=1),
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
]
Count = Annotated[int, Field(ge=1, le=65_536)]
CountOrNone = Annotated[int, Field(ge=0, le=65_536)]
Depth = Annotated[int, Field(ge=1, le=32)]
Share = Annotated[float, Field(ge=0, lt=1)]

SIGNAL_RANGE_DB = 50.0


class Family(Frozen):
    needs_axes: ClassVar[bool] = True  # convolutions have nothing to slide over in a plain vector

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        """Everything but the output layer."""
        raise NotImplementedError

    def suits(self, data: DataSummary) -> bool:
        return not self.needs_axes or data.is_survey or len(data.input_shape) > 1


def scaled_input(data: DataSummary) -> Sketch:
    """Values of about unit size; for a survey, zero for an AP that is not heard."""
    sketch = Sketch(data.input_shape)
    if data.is_survey:
        sketch.add("Rescaling", scale=1 / SIGNAL_RANGE_DB, offset=-NOT_HEARD / SIGNAL_RANGE_DB)
        sketch.add("ReLU")
    elif len(data.input_shape) == 3:  # a lone factor, which conversion folds into the next layer
        sketch.add("Rescaling", scale=1 / math.hypot(max(data.input_means), max(data.input_deviations)))
    else:  # a sensor's channels have different units, so one int8 range would not do before this
        offsets = [-mean / deviation for mean, deviation in zip(data.input_means, data.input_deviations, strict=True)]
        sketch.add("Rescaling", scale=[1 / deviation for deviation in data.input_deviations], offset=offsets)
        sketch.end_preparation()
    return sketch


def image_input(data: DataSummary) -> Sketch:
    """As `scaled_input`, with a survey's scan padded to the next square and laid out as an image, as in QuickLoc."""
    sketch = scaled_input(data)
    if data.is_survey:
        (aps,) = data.input_shape
        side = math.isqrt(aps - 1) + 1
        sketch.reshape(aps, 1)
        sketch.add("ZeroPadding1D", (side * side, 1), padding=[0, side * side - aps])
        sketch.reshape(side, side, 1)
        sketch.end_preparation()
    return sketch
