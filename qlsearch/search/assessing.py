"""From a network to its trials."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from qlsearch.bundle.tree import level_count, paths_of, reduced
from qlsearch.data.tasks import zone_rate
from qlsearch.errors import InputError
from qlsearch.policy.options import Option
from qlsearch.policy.outcomes import shares_of
from qlsearch.policy.policy import Policy
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.measuring import Meter
from qlsearch.search.policies import Costs, longest_flops, options_of
from qlsearch.search.standing import Judge, Standing
from qlsearch.search.trial import Trial, file_thresholds, trial_key

TRIALS_ALONG_FRONT = 5
_ENERGY_ADVICE = (
    "RAPL needs root, and a phone must not be charging. For an estimate, give its watts, as in --power 2.5."
)


class Assessor:
    def __init__(self, judge: Judge, meter: Meter) -> None:
        self.judge, self.scorer, self.meter = judge, judge.scorer, meter
        self.setting, self.problem = meter.setting, meter.setting.problem

    def variants(self, network: Network) -> Iterator[Network]:
        """The network, and what is left of it when it ends at each of its exits."""
        levels = level_count(network.tree)
        for end in range(levels if self.problem.space.exits.truncation else 0):
            yield network.with_tree(reduced(network.tree, range(levels), end), {"ends_at_head": end + 1})
        yield network

    def trials(self, network: Network, standing: Standing, *, always: bool) -> list[Trial]:
        """Those that may matter. A network that cost training `always` shows its plain form and one policy."""
        network = self.scorer.tempered(network)
        if not level_count(network.tree):
            return [self.trial(network, Policy())]
        options = self.options(network, standing, self.costs(network))
        chosen = [option for option in options if self.matters(option, standing)]
        pairs = [_without_idle_gates(network, option.policy) for option in chosen or options[-1:] * always]
        if always:
            pairs.insert(0, (network.with_tree(reduced(network.tree), {}), Policy()))
        return [self.trial(*pair) for pair in sorted(pairs, key=lambda pair: (pair[0].key, pair[1].method))]

    def costs(self, network: Network) -> Costs:
        """Timed with one method. The others differ only by the time of their own few operators."""
        first = self.problem.space.exits.methods[0]
        trunks, heads = self.meter.costs(network, first)
        own = partial(self.meter.uncertainty_ms, network.targets)
        return lambda method: (trunks, np.maximum(heads + own(method) - own(first), heads / 2))

    def options(self, network: Network, standing: Standing, costs: Costs, *, roughly: bool = False) -> list[Option]:
        reference = self.judge.errors(standing.reference, "rank") if "float32" in standing.conversions else None
        methods = self.problem.space.exits.methods[: 1 if roughly else None]
        steps = 16 if roughly else 32
        found = options_of(
            network, self.judge, costs, reference, methods=methods, count=TRIALS_ALONG_FRONT, steps=steps
        )
        # A scout that answers everything is a trial already, and not one of the network behind it.
        scouts = int(network.params.get("scouts", 0))
        return [option for option in found if max(option.policy.thresholds[:scouts], default=0) < 1]

    def matters(self, option: Option, standing: Standing) -> bool:
        is_testable = option.safety is not None and "float32" in standing.conversions
        return standing.would_join_front(option.error, option.estimated_ms) or (
            is_testable and standing.would_be_tested(option.safety or 0, option.estimated_ms)
        )

    def trial(self, network: Network, policy: Policy) -> Trial:
        meter, limits, paths = self.meter, self.problem.budgets.limits, paths_of(network.tree)
        timings = meter.paths(network, policy)
        answers = self.scorer.calibration(network).under(policy)
        shares = shares_of(answers, len(paths))
        thresholds = file_thresholds(network, policy)
        tested = self.scorer.tested(network, policy)
        is_squeezed = str(network.params.get("technique")).startswith(("sparsity", "clusters"))
        trial = Trial(
            key=trial_key(network, policy),
            network=network,
            policy=policy,
            shares=shares,
            path_ms=tuple(timings[path].ms if path in timings else 0.0 for path in range(len(paths))),
            spread_ms=sum(shares[path] * timing.spread for path, timing in timings.items()),
            flops=longest_flops(network),
            mean_flops=float(np.dot(shares, [network.flops_of(path.stages_run(thresholds)) for path in paths])),
            size_bytes=meter.size(network, policy.method),
            zipped_bytes=meter.zipped_size(network, policy.method) if is_squeezed else None,
            measured_energy_mj=meter.energy(network, policy, shares) if "energy" in limits else None,
            peak_memory_bytes=meter.peak_memory(network, policy) if "memory" in limits else None,
            calibration_error=float(self.scorer.errors(answers, "rank").mean()),
            test_error=float(self.scorer.test_errors(tested).mean()),
            test_zone_rate=zone_rate(tested, self.setting.dataset.truth[self.setting.data.test]),
        )
        if unknown := limits.keys() - trial.use(self.problem).keys():
            advice = _ENERGY_ADVICE if "energy" in unknown else ""
            raise InputError(f"{meter.device.name} can't measure {' or '.join(sorted(unknown))}. {advice}")
        return trial


def _without_idle_gates(network: Network, policy: Policy) -> tuple[Network, Policy]:
    """An exit that is off, or that is never reached, would only make the file larger."""
    end = next((level for level, threshold in enumerate(policy.thresholds) if threshold >= 1), None)
    on = [level for level, threshold in enumerate(policy.thresholds[:end]) if threshold >= 0]
    params: Params = {f"gate{level + 1}.on": level in on for level in range(len(policy.thresholds))}
    smaller = network.with_tree(reduced(network.tree, on, end), params)
    return smaller, Policy(method=policy.method, thresholds=tuple(policy.thresholds[level] for level in on))
