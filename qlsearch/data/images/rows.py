"""What one source holds, before it is brought to a common shape and common class names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from qlsearch.data.images import limits
from qlsearch.errors import InputError

Part = Literal["train", "test"]


@dataclass(frozen=True)
class Rows:
    origin: str  # for messages
    inputs: np.ndarray | list[Path]
    labels: np.ndarray | None = None  # in any form that `labels.py` reads
    class_names: tuple[str, ...] | None = None
    contexts: np.ndarray | None = None  # in the same forms as labels
    context_names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.inputs, list):
            limits.check_size(self.origin, (len(self.inputs),), 1)
        elif self.inputs.dtype.kind in "buif" and self.inputs.ndim > 1 and self.inputs.size:
            limits.check_size(self.origin, self.inputs.shape, self.inputs.itemsize)
        else:
            raise InputError(
                f"The inputs in {self.origin} are {self.inputs.dtype} of shape {self.inputs.shape}. "
                "Expected numbers, with one input per row, such as (rows, height, width, channels)."
            )
