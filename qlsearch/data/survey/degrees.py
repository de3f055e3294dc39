"""Tells degrees from metres, and lays a plane under a site given in degrees."""

import numpy as np

from qlsearch.data.survey.reading import Projection, Reading
from qlsearch.errors import InputError

_WGS84_RADIUS = 6_378_137.0
_WGS84_ECCENTRICITY_SQUARED = 0.00669437999014
_SITE_DEGREES = 0.5  # no site is wider, and none in metres is as narrow


def find_projection(
    points: np.ndarray, is_geographic: bool, units: str | None, like: Reading | None
) -> Projection | None:
    """`points` has no gaps. `is_geographic` says that its columns are named longitude and latitude."""
    low, high = np.percentile(points, [5, 95], axis=0)  # a stray row must not decide
    in_range = max(np.abs(low).max(), np.abs(high).max()) <= 180
    width = (high - low).max()
    looks_like_degrees = in_range and width < _SITE_DEGREES and (is_geographic or 0 < width < _SITE_DEGREES / 10)
    if like:
        in_degrees = units == "degrees" or (units is None and is_geographic and looks_like_degrees and width > 0)
        _check_same_frame(points, like.projection, in_degrees, units)
        return like.projection
    if units is None and ((is_geographic and in_range) != looks_like_degrees):
        raise InputError(
            f"The coordinates, such as ({points[0, 0]:g}, {points[0, 1]:g}), span {width:.3g} and could be degrees or"
            " metres. Say which with --units degrees (x is the longitude) or --units metres."
        )
    if units == "metres" or (units is None and not looks_like_degrees):
        return None
    if (outside := (np.abs(points) > (180, 90)).any(axis=1)).any():
        longitude, latitude = points[outside][0]
        raise InputError(
            f"Longitude {longitude:g} and latitude {latitude:g} are not on Earth. Correct the row, or if the columns"
            " are swapped, name them with --column longitude=NAME --column latitude=NAME."
        )
    return _plane_at(*np.median(points, axis=0).round(4).tolist())


def without_failed_fixes(coordinates: np.ndarray) -> np.ndarray:
    """A receiver without a fix writes longitude 0, latitude 0, far from every other point."""
    at_zero = (coordinates == 0).all(axis=1)
    others = coordinates[~at_zero & ~np.isnan(coordinates).any(axis=1)]
    if len(others) > 1 and np.ptp(others, axis=0).max() < _SITE_DEGREES < np.abs(others).max() / 4:
        return np.where(at_zero[:, None], np.nan, coordinates)
    return coordinates


def _plane_at(longitude: float, latitude: float) -> Projection:
    curvature = 1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(np.radians(latitude)) ** 2
    across = np.radians(_WGS84_RADIUS) / np.sqrt(curvature)
    return Projection(
        longitude=longitude,
        latitude=latitude,
        metres_per_degree_longitude=round(across * np.cos(np.radians(latitude)), 3),
        metres_per_degree_latitude=round(across * (1 - _WGS84_ECCENTRICITY_SQUARED) / curvature, 3),
    )


def _check_same_frame(points: np.ndarray, plane: Projection | None, in_degrees: bool, units: str | None) -> None:
    if plane is None and in_degrees:
        trained = "metres"
    elif plane and (
        units == "metres" or np.abs(np.median(points, axis=0) - (plane.longitude, plane.latitude)).max() > 1
    ):
        trained = f"degrees around longitude {plane.longitude:g}, latitude {plane.latitude:g}"
    else:
        return
    raise InputError(
        f"The training data's coordinates were {trained}, and these, such as ({points[0, 0]:g}, {points[0, 1]:g}),"
        " are not. Convert them to the same system."
    )
