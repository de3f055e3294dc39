"""A policy: how uncertainty is measured, and how much of it each exit accepts."""

from typing import Literal, get_args

import numpy as np

from qlsearch.values import Frozen

Method = Literal["least_confidence", "margin", "ratio", "entropy"]
METHODS: tuple[Method, ...] = get_args(Method)
OFF = -1.0


class Policy(Frozen):
    method: Method = "margin"
    thresholds: tuple[float, ...] = ()  # one per exit; negative switches it off


def answering_level(doubts: np.ndarray, thresholds: tuple[float, ...]) -> np.ndarray:
    """For each row of `doubts` (rows, levels), the first level that is sure enough, or the one past the last."""
    is_sure = doubts <= np.asarray(thresholds, np.float32)
    return np.column_stack([is_sure, np.ones(len(doubts), bool)]).argmax(axis=1)
