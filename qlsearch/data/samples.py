"""What every reader returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

# The bundle's `missing_value`. No receiver reports a weaker signal, so anything at or below it counts as not heard.
NOT_HEARD = -110.0


@dataclass(frozen=True)
class Samples:
    """Rows of inputs with whatever truth is known. Each optional array has one entry per row."""

    # Surveys: float32 dBm, (rows, len(features)), NOT_HEARD where nothing was heard. Images: (rows, height, width,
    # channels), and sensor windows: (rows, steps, channels), both with the user's own values; may be a memory map.
    inputs: np.ndarray
    features: tuple[str, ...] | None = None  # surveys only: the APs, in column order
    labels: np.ndarray | None = None  # str
    positions: np.ndarray | None = None  # float64 (rows, 2), on a plane
    buildings: np.ndarray | None = None  # str
    floors: np.ndarray | None = None  # str
    phones: np.ndarray | None = None  # str: the phone or, failing that, the user
    times: np.ndarray | None = None  # float64 seconds
    contexts: np.ndarray | None = None  # str: the group of classes that a row belongs to
    class_names: tuple[str, ...] | None = None  # the order that the file gives its classes, if it gives one
    reading: dict[str, Any] = field(default_factory=dict)  # JSON: all that it takes to read another file the same way
    notes: tuple[str, ...] = ()  # what the user should know about the reading, such as rows dropped and why

    def __len__(self) -> int:
        return len(self.inputs)
