"""Ways to fine-tune a network that keep its shape and make it cheaper to store or to quantize."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

# Each has a `name`, so that no two techniques serialise, or hash into a cache key, alike.


@dataclass(frozen=True)
class QuantizationAware:
    """Trains with the rounding of an int8 conversion."""

    name: Literal["quantization_aware"] = "quantization_aware"


@dataclass(frozen=True)
class MagnitudePruning:
    """Zeroes this share of each kernel. The file compresses better, and runs no faster."""

    sparsity: Annotated[float, Field(gt=0, lt=1)]
    name: Literal["magnitude_pruning"] = "magnitude_pruning"


@dataclass(frozen=True)
class Clustering:
    """Leaves each kernel this many distinct values. The file compresses better, and runs no faster."""

    clusters: Annotated[int, Field(ge=2)]
    name: Literal["clustering"] = "clustering"


Technique = QuantizationAware | MagnitudePruning | Clustering
