"""Layers in front of a user's model that bring raw data to the values that it was trained on."""

from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, FiniteFloat, field_validator

from qlsearch.errors import InputError
from qlsearch.graph.graph import INPUT, Graph, Shape
from qlsearch.graph.sketch import Sketch
from qlsearch.values import Frozen

_STEEP = 1000.0  # a step, as far as readings in dBm can tell


def _numbers(given: Any) -> Any:
    """Such as "1/255" or "0.485,0.456,0.406"."""
    if not isinstance(given, str):
        return np.ravel(given).tolist()
    try:
        return [
            float(Fraction(top) / Fraction(under or 1))
            for top, _, under in (p.partition("/") for p in given.split(","))
        ]
    except ValueError, ZeroDivisionError, OverflowError:
        raise ValueError(f"can't read {given!r}. Give a number, a fraction such as 1/255, or one a channel") from None


Numbers = Annotated[tuple[FiniteFloat, ...], BeforeValidator(_numbers)]


class InputScaling(Frozen):
    """The model gets (raw x scale - mean) / deviation."""

    input_scale: Numbers = (1.0,)
    input_mean: Numbers = (0.0,)
    input_deviation: Numbers = (1.0,)
    input_missing: FiniteFloat | None = None  # surveys: the raw value that the model knows as "not heard"

    @field_validator("input_scale", "input_deviation")
    @classmethod
    def _not_zero(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if 0 in values:
            raise ValueError("it can't be zero")
        return values

    def affine(self, channels: int) -> tuple[np.ndarray, np.ndarray]:
        """The factor and the offset."""
        for name, values in self.model_dump(exclude={"input_missing"}).items():
            if len(values) not in (1, channels):
                raise InputError(f"--{name.replace('_', '-')} has {len(values)} values; give 1 or {channels}.")
        return np.divide(self.input_scale, self.input_deviation), -np.divide(self.input_mean, self.input_deviation)


def with_scaling(model: Graph, shape: Shape, scaling: InputScaling, not_heard: float | None) -> Graph:
    """The model, taking raw inputs of `shape`. A survey's hold `not_heard` for an AP that was not heard."""
    sketch = Sketch(shape, prefix="raw_")
    if not_heard is not None and scaling.input_missing not in (None, not_heard):
        assert scaling.input_missing is not None
        sketch.add("Rescaling", scale=1.0, offset=-not_heard)
        strength = sketch.add("ReLU")
        sketch.add("Rescaling", scale=_STEEP)
        sketch.add("ReLU", max_value=1.0)  # 1 where heard
        sketch.add("Rescaling", scale=not_heard - scaling.input_missing, offset=scaling.input_missing)
        sketch.add("Add", also=(strength,))
    factor, offset = scaling.affine(shape[-1])
    if np.any(factor != 1) or np.any(offset != 0):
        sketch.add("Rescaling", scale=factor.squeeze().tolist(), offset=offset.squeeze().tolist())
    if shape != model.input_shape:
        sketch.reshape(*model.input_shape)
    layers = (
        layer.model_copy(update={"inputs": tuple(sketch.last if name == INPUT else name for name in layer.inputs)})
        for layer in model.layers
    )
    # Pixels lose nothing in 8 bits. Readings beside a marker, or channels in different units, would.
    prepared_at = sketch.last if model.prepared_at == INPUT and len(shape) < 3 else model.prepared_at
    return Graph(input_shape=shape, layers=(*sketch.layers, *layers), prepared_at=prepared_at)
