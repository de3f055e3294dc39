"""How a converted stage stores its numbers."""

from typing import Literal, get_args

# dynamic: int8 weights, with activations quantized as it runs. int8: weights and activations, with fixed ranges.
Precision = Literal["int8", "dynamic", "float32", "float16"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)
