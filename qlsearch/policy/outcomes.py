"""What each exit would answer, from which any policy's answers follow."""

from dataclasses import dataclass

import numpy as np

from qlsearch.policy.policy import METHODS, Method, Policy, answering_level

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Outcomes:
    """By row, the branch taken and what each level of it would answer."""

    routes: np.ndarray
    levels: tuple[Arrays, ...]

    def doubts(self, method: Method) -> np.ndarray:
        return np.column_stack([level[method] for level in self.levels])[:, :-1]

    def under(self, policy: Policy) -> Arrays:
        """The answers, with the `exit` that the file would report."""
        level = answering_level(self.doubts(policy.method), policy.thresholds)
        answers = {name: picked(self.levels, name, level) for name in self.levels[0] if name not in METHODS}
        return answers | {"exit": self.routes * len(self.levels) + level}


def picked(options: tuple[Arrays, ...], name: str, choice: np.ndarray) -> np.ndarray:
    return np.asarray(np.stack([option[name] for option in options])[choice, np.arange(len(choice))])


def shares_of(answers: Arrays, path_count: int) -> tuple[float, ...]:
    return tuple((np.bincount(answers["exit"], minlength=path_count) / len(answers["exit"])).tolist())
