"""What the converted stages answer on held-out rows, cached so that any policy can be scored without running them."""

from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from qlsearch.bundle.link import readout_model
from qlsearch.bundle.running import run_rows
from qlsearch.bundle.tree import Leaf, Node, Router, branches_of, paths_of, rewritten
from qlsearch.policy.outcomes import Arrays, Outcomes, picked
from qlsearch.policy.policy import METHODS, Policy
from qlsearch.policy.recommend import Groups
from qlsearch.search.blueprint import Network
from qlsearch.search.problem import Setting
from qlsearch.values import digest

Part = Literal["calibration", "test"]
Half = Literal["rank", "confirm"]

_TEMPERATURES = (1.0, 0.8, 1.25, 0.63, 1.6, 0.5, 0.4, 2.2, 3.0)


class Scorer:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.data, self.task = setting, setting.data, setting.data.task
        self._logits = lru_cache(maxsize=4)(self._run_stages)
        self._answers = lru_cache(maxsize=1024)(self._read_out)
        self._temperature = lru_cache(maxsize=4096)(self._fitted_temperature)

    @cached_property
    def groups(self) -> dict[str, Groups]:
        return {
            part: Groups(self.setting.dataset.groups[getattr(self.data, part)]) for part in ("rank", "confirm", "test")
        }

    def outcomes(self, tree: Node, targets: str, part: Part) -> Outcomes:
        branches = [
            [self._answers(path.answer, targets, part) for path in paths_of(branch)] for branch in branches_of(tree)
        ]
        if not isinstance(tree, Router):
            return Outcomes(np.zeros(len(branches[0][0]["best"]), int), tuple(branches[0]))
        key = digest("routes", self.data.key, tree.head, part)
        routes = self.setting.store.arrays(key, lambda: {"best": self._logits(tree.head.stages, part).argmax(1)})[
            "best"
        ]
        levels = ({name: picked(level, name, routes) for name in level[0]} for level in zip(*branches, strict=True))
        return Outcomes(routes, tuple(levels))

    def calibration(self, network: Network) -> Outcomes:
        return self.outcomes(network.tree, network.targets, "calibration")

    def tested(self, network: Network, policy: Policy) -> Arrays:
        """The answers on the test part: the exported model's, unless it has learnt from those rows."""
        tree = network.final_tree if self.data.tests_final_model else network.tree
        return self.outcomes(tree, network.targets, "test").under(policy)

    def test_errors(self, answers: Arrays) -> np.ndarray:
        return self.task.errors(answers, self.setting.dataset.truth[self.data.test])

    def errors(self, answers: Arrays, half: Half) -> np.ndarray:
        """By row of that half, the search's error for answers on all of calibration."""
        errors = self.task.search_errors(answers, self.setting.dataset.truth[self.data.calibration])
        return np.split(errors, [self.data.part_sizes[1]])[half == "confirm"]

    def tempered(self, network: Network) -> Network:
        """With a temperature on each answer where one can matter: at a gate, or before a centroid."""
        if not self.setting.problem.space.exits.temperature or isinstance(network.tree, Router):
            return network
        last = paths_of(network.tree)[-1].answer.stages

        def temperature(answer: Leaf) -> float:
            is_idle = answer.stages == last and self.task.name == "classification"
            return 1.0 if is_idle else self._temperature(answer.stages, network.targets)

        return network.model_copy(update={"tree": rewritten(network.tree, temperature=temperature)})

    def _fitted_temperature(self, stages: tuple[str, ...], targets: str) -> float:
        def loss(temperature: float) -> float:
            truth = self.setting.dataset.truth[self.data.rank]
            logits = self._logits(stages, "calibration")[: len(truth)]
            if self.task.name == "localization":
                answers = self._decoded(logits, Leaf(stages=stages, temperature=temperature), targets)
                return float(self.task.search_errors(answers, truth).mean())
            scaled = logits / temperature
            return float(np.mean(np.logaddexp.reduce(scaled, axis=1) - scaled[np.arange(len(truth)), truth.labels]))

        key = digest("temperature", self.data.key, stages, targets)
        return float(self.setting.store.note(key, lambda: str(min(_TEMPERATURES, key=loss))))

    def _read_out(self, leaf: Leaf, targets: str, part: Part) -> Arrays:
        key = digest("answers", self.data.key, leaf, targets, part)
        return self.setting.store.arrays(key, lambda: self._decoded(self._logits(leaf.stages, part), leaf, targets))

    def _decoded(self, logits: np.ndarray, leaf: Leaf, targets: str) -> Arrays:
        outputs = run_rows(readout_model(leaf, self.setting.store.targets(targets)), logits)
        return {name: values[:, 0] if name in METHODS else values for name, values in outputs.items()}

    def _run_stages(self, stages: tuple[str, ...], part: Part) -> np.ndarray:
        rows = self.setting.dataset.inputs[getattr(self.data, part)]
        return run_rows(self.setting.linker.logits_model(stages), rows)["logits"]
