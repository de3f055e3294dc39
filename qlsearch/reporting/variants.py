"""The figures of what is left of a trial with fewer exits, or when it ends at one of them."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle.tree import paths_of, reduced
from qlsearch.devices.protocol import NotMeasuredError
from qlsearch.policy.outcomes import shares_of
from qlsearch.policy.policy import Policy
from qlsearch.runtime.points import latency
from qlsearch.runtime.runner import Feed
from qlsearch.search.blueprint import Network
from qlsearch.search.exporting import estimated_costs
from qlsearch.search.measuring import Meter
from qlsearch.search.policies import longest_flops
from qlsearch.search.problem import Problem
from qlsearch.search.scoring import Scorer
from qlsearch.search.store import Store
from qlsearch.search.trial import Trial

Figures = dict[str, Any]

_WITH_WEIGHTS = {getattr(schema.BuiltinOperator, name) for name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")}


class AbsentDevice:
    """A study's device while it is out of reach. A Meter still finds whatever was once measured there."""

    is_local = False

    def __init__(self, problem: Problem) -> None:
        self.name, self.identity = problem.device_name, problem.device

    def time(self, model: bytes, feeds: Sequence[Feed]) -> Any:
        raise NotMeasuredError(f"{self.name} is not connected.")

    peak_memory = energy = time

    def close(self) -> None:
        pass


class Variants:
    def __init__(self, trial: Trial, scorer: Scorer, meter: Meter) -> None:
        self.scorer, self.meter = scorer, meter
        if meter.device.identity != scorer.setting.problem.device:
            timings = meter.paths(trial.network, trial.policy).values()
            trial = trial.model_copy(update={"path_ms": tuple(timing.ms for timing in timings)})
        self.trial = trial

    @cached_property
    def costs(self) -> tuple[np.ndarray, np.ndarray]:
        """By branch and level, estimates of the time to get there and of the head there."""
        return estimated_costs(self.trial)

    def network(self, on: Sequence[int] = (), end: int | None = None) -> Network:
        return self.trial.network.with_tree(reduced(self.trial.network.tree, on, end), {})

    def figures(self, on: Sequence[int] = (), thresholds: Sequence[float] = (), end: int | None = None) -> Figures:
        """Of a file of its own, with only the exits in `on`."""
        network, policy = self.network(on, end), Policy(method=self.trial.policy.method, thresholds=tuple(thresholds))
        path_ms, is_estimated = self.trial.path_ms, False
        if len(on) < self.trial.exits:
            try:
                path_ms = tuple(timing.ms for timing in self.meter.paths(network, policy).values())
            except NotMeasuredError:
                path_ms, is_estimated = self._estimated_ms(on, end), True
        return self.scored(network, policy, path_ms) | {
            "estimated": is_estimated,
            "flops": longest_flops(network),
            "layers": layer_count(network, self.scorer.setting.store),
        }

    def footprint(self, on: Sequence[int], thresholds: Sequence[float]) -> Figures:
        network, policy = self.network(on), Policy(method=self.trial.policy.method, thresholds=tuple(thresholds))
        try:
            memory = self.meter.peak_memory(network, policy)
        except NotMeasuredError:
            memory = None
        return {"size_bytes": self.meter.size(network, policy.method), "peak_memory_bytes": memory}

    def scored(self, network: Network, policy: Policy, path_ms: Sequence[float]) -> Figures:
        answers = self.scorer.calibration(network).under(policy)
        shares = shares_of(answers, len(path_ms))
        return {
            "calibration_error": float(self.scorer.errors(answers, "rank").mean()),
            "test_error": float(self.scorer.test_errors(self.scorer.tested(network, policy)).mean()),
            "latency_ms": latency(shares, path_ms, "mean"),
            "shares": np.reshape(shares, (-1, len(policy.thresholds) + 1)).sum(axis=0).tolist(),  # by level
        }

    def _estimated_ms(self, on: Sequence[int], end: int | None) -> tuple[float, ...]:
        trunks, heads = self.costs
        levels = [*on, self.trial.exits if end is None else end]
        return tuple((trunks[:, levels] + np.pad(heads, [(0, 0), (0, 1)])[:, levels].cumsum(axis=1)).ravel().tolist())


def layer_count(network: Network, store: Store) -> int:
    """The convolutions and dense layers behind the deepest answer."""
    return max(sum(stage_layers(store, key) for key in path.answer.stages) for path in paths_of(network.tree))


@cache
def stage_layers(store: Store, key: str) -> int:
    """Read from the file, since a trial keeps no graph."""
    model = schema.Model.GetRootAs(store.stage(key))
    graph = model.Subgraphs(0)
    codes = (model.OperatorCodes(graph.Operators(index).OpcodeIndex()) for index in range(graph.OperatorsLength()))
    return sum(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()) in _WITH_WEIGHTS for code in codes)
