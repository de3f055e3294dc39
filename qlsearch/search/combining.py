"""Networks that cost no training: scouts in front of slower networks, and stages of mixed precision."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from qlsearch.bundle.tree import Gate, Leaf, Router, level_count
from qlsearch.search.assessing import Assessor
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.standing import Standing, front_of
from qlsearch.search.trial import Trial
from qlsearch.space.space import MOST_EXITS

_SPEED_GAP = 1.8  # a scout must be this much faster than what follows it
_ABOUT_AS_FAST = 1.3
_GATE_MS = 0.002  # for ranking only; what is kept gets timed
_MOST_PLAIN = 12
_KEPT = 3


def with_scouts(main: Network, scouts: tuple[Network, ...]) -> Network:
    tree = main.tree
    params: Params = {"scouts": len(scouts)}
    for number, scout in reversed(list(enumerate(scouts, 1))):
        tree = Gate(stages=(), head=scout.tree, rest=tree)
        params |= {f"scout{number}.{name}": value for name, value in scout.params.items()}
    return main.with_tree(tree, params, *scouts)


class Scouting:
    """Ranks cascades by estimated times, so that only a few are linked."""

    def __init__(self, assessor: Assessor) -> None:
        self.assessor = assessor
        self._ranked: set[tuple[str, ...]] = set()

    def promising(self, standing: Standing) -> list[Network]:
        gains: list[tuple[float, float, Network]] = []
        for main, scouts in self._lineups(standing):
            if (key := tuple(trial.network.key for trial in (*scouts, main))) in self._ranked:
                continue
            self._ranked.add(key)
            network = self.assessor.scorer.tempered(with_scouts(main.network, tuple(s.network for s in scouts)))
            costs = self._costs(main, scouts)
            options = self.assessor.options(network, standing, lambda _, costs=costs: costs, roughly=True)  # type: ignore[misc]
            if options := [option for option in options if self.assessor.matters(option, standing)]:
                area = standing.area_gained(*np.array([[o.error, o.estimated_ms] for o in options]).T)
                safe_ms = min((o.estimated_ms for o in options if (o.safety or 0) >= 2), default=np.inf)
                gains.append((-area, safe_ms, network))
        by_safe_speed = sorted((gain for gain in gains if gain[1] < np.inf), key=lambda gain: gain[1])
        best = by_safe_speed[:_KEPT] + sorted(gains, key=lambda gain: gain[0])[:_KEPT]
        return list({network.key: network for *_, network in best}.values())

    def _lineups(self, standing: Standing) -> Iterator[tuple[Trial, tuple[Trial, ...]]]:
        most = self.assessor.problem.space.exits.scouts
        # Over budget too: behind a scout, a slow network may keep a budget on the mean.
        usable = [t for t in standing.trials if not isinstance(t.network.tree, Router) and "scouts" not in t.params]
        for targets in dict.fromkeys(trial.network.targets for trial in usable) if most else ():
            alike = [trial for trial in usable if trial.network.targets == targets]
            plain = front_of([trial for trial in alike if not trial.exits])
            plain = plain[:: -(len(plain) // _MOST_PLAIN + 1)][::-1]
            gated = [trial for trial in front_of(alike) if trial.exits][-2:]
            conversions = sorted((t for t in alike if t.network.is_conversion), key=lambda trial: trial.latency_ms)
            # Of those about as fast, the one that differs least from the user's model leaves its scouts the most room.
            quickest = [t for t in conversions if t.latency_ms <= _ABOUT_AS_FAST * conversions[0].latency_ms]
            for main in (*plain, *gated, *quickest):
                for count in range(1, min(most, MOST_EXITS - main.exits) + 1):
                    for scouts in combinations(plain, count):
                        times = np.array([trial.latency_ms for trial in (*scouts, main)])
                        are_distinct = len({trial.network.weights_key for trial in (*scouts, main)}) > count
                        if are_distinct and np.all(times[1:] > _SPEED_GAP * times[:-1] + _GATE_MS):
                            yield main, scouts

    def _costs(self, main: Trial, scouts: tuple[Trial, ...]) -> tuple[np.ndarray, np.ndarray]:
        trunks, heads = np.array([[main.latency_ms]]), np.zeros((1, 0))
        if main.exits:
            trunks, heads = self.assessor.meter.costs(main.network, self.assessor.problem.space.exits.methods[0])
        ahead = [[scout.latency_ms + _GATE_MS for scout in scouts]]
        return np.pad(trunks, [(0, 0), (len(scouts), 0)]), np.hstack([ahead, heads])


def fastest_mix(twins: list[Network], assessor: Assessor) -> Network | None:
    """From one network in several precisions, each stage in the one that runs it fastest. None if one wins them all."""
    if len(twins) < 2 or not isinstance(twins[0].tree, Gate):
        return None
    costs = [assessor.costs(assessor.scorer.tempered(twin))(assessor.problem.space.exits.methods[0]) for twin in twins]
    for_trunks = np.argmin([np.diff(trunks[0], prepend=0) for trunks, _ in costs], axis=0)
    for_heads = np.argmin([heads[0] for _, heads in costs], axis=0)
    if len({*for_trunks, *for_heads}) == 1:
        return None

    def node(twin: int, level: int) -> Leaf | Gate:
        found = twins[twin].tree
        for _ in range(level):
            found = found.rest  # type: ignore[union-attr]
        return found  # type: ignore[return-value]

    tree = node(for_trunks[-1], level_count(twins[0].tree))
    for level in reversed(range(len(for_heads))):
        head = node(for_heads[level], level).head  # type: ignore[union-attr]
        tree = Gate(stages=node(for_trunks[level], level).stages, head=head, rest=tree)
    return twins[0].with_tree(tree, {"precision": "mixed"}, *twins[1:])
