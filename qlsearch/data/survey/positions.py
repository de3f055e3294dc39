"""Coordinates, between the user's units and metres on a plane."""

from typing import Any

import numpy as np

from qlsearch.data.survey.reading import Reading


def to_metres(coordinates: np.ndarray, buildings: np.ndarray | None, reading: Reading) -> np.ndarray:
    """NaN where the scale depends on a building that is not known."""
    origin, metres_per_unit = _transform(len(coordinates), buildings, reading)
    return (coordinates - origin) * metres_per_unit


def to_user_units(positions: np.ndarray, buildings: np.ndarray | None, reading: dict[str, Any]) -> np.ndarray:
    """The inverse of `to_metres`: x and y, or longitude and latitude, as the training files had them."""
    origin, metres_per_unit = _transform(len(positions), buildings, Reading.model_validate(reading))
    return np.asarray(positions, np.float64) / metres_per_unit + origin


def _transform(count: int, buildings: np.ndarray | None, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    if plane := reading.projection:
        metres_per_degree = [plane.metres_per_degree_longitude, plane.metres_per_degree_latitude]
        return np.array([plane.longitude, plane.latitude]), np.array(metres_per_degree)
    scales = np.full(count, reading.scale or (np.nan if reading.building_scales else 1.0))
    if buildings is not None:
        for building, scale in reading.building_scales.items():
            scales[np.asarray(buildings) == building] = scale
    return np.zeros(2), 1 / scales[:, None]
