"""cDeepArch's three-convolution net, sized from a FLOP budget, with its three enhancements."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from qlsearch.cost.planner import ALPHA, BETAS, most_filters, separated
from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import ShapeError, Sketch
from qlsearch.space.families.family import Choices, Count, Family, image_input

Separation = Annotated[Literal["1", "none", "2", "3", "12", "13", "23", "123"], BeforeValidator(str)]
Fraction = Annotated[float, Field(gt=0, le=1)]


class CDeepArch(Family):
    flops: Choices[Annotated[float, Field(gt=0)]] = (1e8,)
    alpha: Choices[Fraction] = (ALPHA,)
    beta1: Choices[Fraction] = (BETAS[0],)
    beta2: Choices[Fraction] = (BETAS[1],)
    beta3: Choices[Fraction] = (BETAS[2],)
    kernel1: Choices[Count] = (5,)
    kernel2: Choices[Count] = (5,)
    kernel3: Choices[Count] = (5,)
    separation: Choices[Separation] = ("1",)
    late_pooling: Choices[bool] = (True,)
    activations: Choices[Literal["mixed", "relu", "elu"]] = ("mixed",)

    def draw(self, data: DataSummary, **chosen: Any) -> Sketch:
        return draw_convolutions(image_input(data), **chosen)


def draw_convolutions(sketch: Sketch, **chosen: Any) -> Sketch:
    """Gives each layer the most feature maps that its share of the budget allows (Eq. 4)."""
    for number in (1, 2, 3):
        allowance = chosen["flops"] * chosen["alpha"] * chosen[f"beta{number}"]
        kernel, is_separated = chosen[f"kernel{number}"], str(number) in chosen["separation"]
        filters = most_filters(sketch.shape, kernel, allowance)
        if is_separated:
            kernel, filters = separated(sketch.shape, kernel, filters)
        if filters < 1:
            raise ShapeError(f"convolution {number} can't have one feature map within {allowance:.3g} FLOPs")
        mixed = "relu" if number == 3 else "elu"
        for _ in range(1 + is_separated):
            sketch.convolve(filters, kernel, use_bias=False)
            sketch.normalize_and_activate(mixed if chosen["activations"] == "mixed" else chosen["activations"])
        if number > 1 or not chosen["late_pooling"]:
            sketch.pool()
    sketch.add("Dropout", rate=0.3)
    return sketch
