"""A study's front, as plain rows."""

from typing import Any

from qlsearch.search.standing import Standing
from qlsearch.search.study import DEFAULT_STORAGE
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_network
from qlsearch.verbs.opening import Place, open_study, standing_with_front

Row = dict[str, Any]


def front(study: str | None = None, *, storage: Place = DEFAULT_STORAGE, artifacts: Place | None = None) -> list[Row]:
    """The feasible trials that no other beats, and the recommended one, fastest first."""
    return front_rows(standing_with_front(open_study(study, storage, artifacts)))


def front_rows(standing: Standing) -> list[Row]:
    trials = {trial.key: trial for trial in (*standing.front, standing.recommendation.trial)}
    return [row_of(trial, standing) for trial in sorted(trials.values(), key=lambda trial: trial.latency_ms)]


def row_of(trial: Trial, standing: Standing) -> Row:
    problem = standing.problem
    energy = trial.energy_mj(problem)
    return {
        "trial": trial.number,
        "recommended": bool(standing.front) and trial.key == standing.recommendation.trial.key,
        "on_front": any(trial.key == other.key for other in standing.front),
        "network": describe_network(trial.params),
        "exits": trial.exits,
        "latency_ms": trial.latency_ms,
        "latency_p95_ms": trial.latency("p95"),
        "latency_worst_ms": trial.latency("worst"),
        "latency_spread_ms": trial.spread_ms,
        "device": problem.device_name,
        **trial.model_dump(
            mode="json", exclude={"number", "key", "network", "policy", "spread_ms", "measured_energy_mj"}
        ),
        "energy_mj": energy,
        "energy_is_estimated": None if energy is None else trial.measured_energy_mj is None,
        "params": trial.params,
    }
