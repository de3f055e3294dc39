"""cDeepArch's three-convolution net, sized from a FLOP budget, with its three enhancements."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from qlsearch.cost.planner import ALPHA, BETAS, Design, drawn, size_layers
from qlsearch.data.dataset import DataSummary
from qlsearch.graph.sketch import Sketch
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
        """`most_outputs` among `chosen` is the size of the output layer, for which the budget must have room."""
        start = image_input(data)
        design = Design(
            budget=chosen["flops"],
            kernels=tuple(chosen[f"kernel{number}"] for number in (1, 2, 3)),
            betas=tuple(chosen[f"beta{number}"] for number in (1, 2, 3)),
            **{name: chosen[name] for name in ("alpha", "separation", "late_pooling", "activations")},
        )
        layers = size_layers(start, design, chosen["most_outputs"])
        sketch = drawn(start, design, [layer.convolution for layer in layers])
        sketch.add("Dropout", rate=0.3)
        return sketch
