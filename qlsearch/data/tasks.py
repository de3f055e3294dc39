"""The two tasks: how each one scores an answer."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from qlsearch.data.targets import UNKNOWN, Targets, Truth

# Floors overlap in x and y, and buildings may, so distance alone would let the search ignore them.
WRONG_FLOOR_METRES = 10.0
WRONG_BUILDING_METRES = 50.0

Answers = Mapping[str, np.ndarray]  # by row: "best" (a class), and "position" and "zone" where there are any


class Task(Protocol):
    name: str
    default_max_drop: float

    def errors(self, answers: Answers, truth: Truth) -> np.ndarray:
        """By row, the error that users see."""

    def search_errors(self, answers: Answers, truth: Truth) -> np.ndarray:
        """By row, the error that the search minimises."""

    def excess(self, errors: np.ndarray, reference: np.ndarray, max_drop: float) -> np.ndarray:
        """By row, the loss beyond what `max_drop` allows. A mean below zero keeps the promise."""

    def describe(self, error: float) -> str: ...


class Classification:
    name = "classification"
    default_max_drop = 0.01

    def errors(self, answers: Answers, truth: Truth) -> np.ndarray:
        return (answers["best"] != truth.labels).astype(float)

    search_errors = errors

    def excess(self, errors: np.ndarray, reference: np.ndarray, max_drop: float) -> np.ndarray:
        return np.asarray(errors - reference - max_drop)

    def describe(self, error: float) -> str:
        return describe_error(self.name, error)


class Localization:
    name = "localization"
    default_max_drop = 0.05

    def __init__(self, targets: Targets) -> None:
        self.buildings = np.array([zone.building or "" for zone in targets.zones])

    def errors(self, answers: Answers, truth: Truth) -> np.ndarray:
        return np.asarray(np.linalg.norm(answers["position"] - truth.positions, axis=1))

    def search_errors(self, answers: Answers, truth: Truth) -> np.ndarray:
        if "zone" not in answers:
            return self.errors(answers, truth)
        same_building = (self.buildings[answers["zone"]] == self.buildings[truth.zones]) & (truth.zones != UNKNOWN)
        penalties = np.where(same_building, WRONG_FLOOR_METRES, WRONG_BUILDING_METRES)
        return np.asarray(self.errors(answers, truth) + penalties * (answers["zone"] != truth.zones))

    def excess(self, errors: np.ndarray, reference: np.ndarray, max_drop: float) -> np.ndarray:
        return np.asarray(errors - reference * (1 + max_drop))

    def describe(self, error: float) -> str:
        return describe_error(self.name, error)


def task_of(targets: Targets) -> Task:
    return Classification() if targets.origin is None else Localization(targets)


def describe_error(task: str, error: float) -> str:
    return f"{error:.2f} m" if task == Localization.name else f"{error:.2%}"


def zone_rate(answers: Answers, truth: Truth) -> float | None:
    """The share of rows with the right building and floor, where there are any."""
    return float(np.mean(answers["zone"] == truth.zones)) if "zone" in answers else None
