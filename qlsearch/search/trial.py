"""One network with one policy, measured on one device."""

from qlsearch.bundle.tree import branches_of, level_count
from qlsearch.policy.policy import Policy
from qlsearch.runtime.points import latency
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.problem import Problem
from qlsearch.space.budget import Kind
from qlsearch.values import Frozen, digest


def trial_key(network: Network, policy: Policy) -> str:
    return digest(network.key, policy if policy.thresholds else None)


def file_thresholds(network: Network, policy: Policy) -> tuple[float, ...]:
    """A policy has a threshold for each level; the file has one for each exit of each branch."""
    return policy.thresholds * len(branches_of(network.tree))


class Trial(Frozen):
    number: int = -1  # Optuna's, once recorded
    key: str
    network: Network
    policy: Policy
    shares: tuple[float, ...]  # of the calibration inputs, by path
    path_ms: tuple[float, ...]
    spread_ms: float
    flops: int  # on the longest path
    mean_flops: float
    size_bytes: int
    zipped_bytes: int | None  # only where sparsity or clustering aims at it
    measured_energy_mj: float | None
    peak_memory_bytes: int | None
    calibration_error: float  # the search's own, on the half of calibration that ranks
    test_error: float
    test_zone_rate: float | None

    @property
    def exits(self) -> int:
        return level_count(self.network.tree)

    @property
    def latency_ms(self) -> float:
        return self.latency("mean")

    def latency(self, statistic: str) -> float:
        return latency(self.shares, self.path_ms, statistic)

    @property
    def params(self) -> Params:
        gated = {f"threshold{level}": threshold for level, threshold in enumerate(self.policy.thresholds, 1)}
        return self.network.params | {"exits": self.exits} | ({"method": self.policy.method, **gated} if gated else {})

    def energy_mj(self, problem: Problem) -> float | None:
        estimate = problem.power_watts and problem.power_watts * self.latency_ms
        return self.measured_energy_mj or estimate

    def use(self, problem: Problem) -> dict[Kind, float]:
        """What each kind of budget bounds, where it is known."""
        amounts: dict[Kind, float | None] = {
            "time": self.latency(problem.budgets.time_on),
            "flops": self.flops,
            "size": self.size_bytes,
            "energy": self.energy_mj(problem),
            "memory": self.peak_memory_bytes,
        }
        return {kind: amount for kind, amount in amounts.items() if amount is not None}

    def overshoot(self, problem: Problem) -> float:
        """The share by which the worst budget is broken; zero if none is."""
        return max([0.0, *problem.budgets.overshoots(self.use(problem)).values()])
