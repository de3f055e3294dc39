"""All that it takes to read another file the way that a survey was read. Studies and bundles store it as JSON."""

from typing import Literal

from pydantic import Field

from qlsearch.values import Frozen


class Projection(Frozen):
    longitude: float
    latitude: float
    metres_per_degree_longitude: float
    metres_per_degree_latitude: float


class Reading(Frozen):
    kind: Literal["survey"] = "survey"
    features: tuple[str, ...]
    has_coordinates: bool = True
    projection: Projection | None = None
    scale: float | None = None  # coordinate units per metre, for buildings that have none of their own
    building_scales: dict[str, float] = Field(default_factory=dict)
    floor_heights: dict[str, float] = Field(default_factory=dict)
    missing: tuple[float, ...] = ()  # the values that stood for "not heard"
    named_roles: dict[str, str] = Field(default_factory=dict)  # column name to role, where the user gave it
    numbered_roles: tuple[str, ...] = ()  # the role of each column in turn, where files have no header
    features_by_position: bool = False  # the signal columns had no names
    name_pattern: str | None = None
    buildings: tuple[str, ...] = ()
