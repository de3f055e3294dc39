"""Coordinates, between the user's units and metres on a plane."""

from typing import Any

import numpy as np


def to_user_units(positions: np.ndarray, buildings: np.ndarray | None, reading: dict[str, Any]) -> np.ndarray:
    return positions
