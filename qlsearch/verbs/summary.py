"""What a study found, and what its user should know before trusting it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qlsearch.data.dataset import DataSummary
from qlsearch.data.tasks import WRONG_BUILDING_METRES, WRONG_FLOOR_METRES
from qlsearch.policy.recommend import CONFIDENCE
from qlsearch.search.neighbours import Baseline, sorensen_baseline
from qlsearch.search.standing import Standing
from qlsearch.search.study import DEFAULT_STORAGE, Study
from qlsearch.search.trial import Trial
from qlsearch.space.budget import Kind, show
from qlsearch.verbs.front import Row, front_rows, row_of
from qlsearch.verbs.opening import Place, open_study, standing_with_front

BATTERY_WH = 15.0  # a phone's, about 4,000 mAh
_FEWEST_CLASS_ROWS = 20


@dataclass(frozen=True)
class Summary:
    study: str
    data: DataSummary
    device: str
    budgets: str
    front: list[Row]
    compared: dict[str, Row]  # by role: "recommended", "most accurate", "reference", "best without exits"...
    baseline: Baseline | None
    remarks: list[str]

    @property
    def recommended(self) -> Row:
        return self.compared["recommended"]

    def __repr__(self) -> str:
        return f"Summary(study={self.study!r}, {len(self.front)} trials, recommended={self.recommended['network']!r})"


def summary(study: str | None = None, *, storage: Place = DEFAULT_STORAGE, artifacts: Place | None = None) -> Summary:
    """What `optimize` returned, for a stored study."""
    return summarize(open_study(study, storage, artifacts))


def summarize(study: Study) -> Summary:
    standing, problem = standing_with_front(study), study.problem
    roles = {
        "recommended": standing.recommendation.trial,
        "most accurate": standing.most_accurate,
        "reference": standing.reference,
        "reference in int8": standing.conversions.get("int8"),
        "best without exits": standing.best_plain,
    }
    return Summary(
        study=study.name,
        data=problem.data,
        device=problem.device_name,
        budgets=str(problem.budgets),
        front=front_rows(standing),
        compared={role: row_of(trial, standing) for role, trial in roles.items() if trial},
        baseline=sorensen_baseline(study.store, problem.data),
        remarks=[
            *_on_recommendation(standing),
            *_on_exits(standing),
            *_on_budgets(standing, study.binding_budgets()),
            *on_data(problem.data),
        ],
    )


def on_data(data: DataSummary) -> Iterator[str]:
    if data.targets.zones:
        yield (
            f"The calibration error adds {WRONG_FLOOR_METRES:g} m for a wrong floor and {WRONG_BUILDING_METRES:g} m "
            "for a wrong building. The test error is the plain distance."
        )
    if data.is_refitted:
        figures = "The calibration error describes" if data.tests_final_model else "Both errors describe"
        yield f"The exported model also learns from the held-out {data.held_out}. {figures} the model before that."
    if data.simulated:
        yield "The data is simulated, so these errors say nothing of a real site. Pass your own with --data FILE."


def worst_class_drop(trial: Trial, standing: Standing) -> tuple[str, float] | None:
    """On the test part, against the reference, among the classes with enough rows to tell."""
    scorer = standing.judge.scorer
    if scorer.task.name != "classification" or trial.key == standing.reference.key:
        return None
    own, reference = (scorer.test_errors(scorer.tested(t.network, t.policy)) for t in (trial, standing.reference))
    labels = scorer.setting.dataset.truth.labels[scorer.data.test]
    known = labels >= 0
    sizes = np.bincount(labels[known], minlength=1)
    drops = np.bincount(labels[known], (own - reference)[known], minlength=1) / np.maximum(sizes, 1)
    if (enough := np.flatnonzero(sizes >= _FEWEST_CLASS_ROWS)).size == 0:
        return None
    worst = enough[drops[enough].argmax()]
    return scorer.data.targets.classes[worst], float(drops[worst])


def _on_recommendation(standing: Standing) -> Iterator[str]:
    found, reference, preferences = standing.recommendation, standing.reference, standing.judge.preferences
    name = "your model" if standing.problem.model else "the most accurate trial"
    is_distance = standing.judge.scorer.task.name == "localization"
    amount = 100 * preferences.max_drop
    tolerance = f"{amount:g}" + ("%" if is_distance else " points" if amount > 1 else " point")
    measure = "error" if is_distance else "accuracy"
    if found.passed:
        yield (
            f"Trial {found.trial.number} is {reference.latency_ms / found.trial.latency_ms:.1f}x as fast as {name} "
            f"and, with {CONFIDENCE:.0%} confidence, within {tolerance} of its {measure}."
        )
    elif preferences.prefer == "fast":
        yield f"No faster trial in the budgets was shown to stay within {tolerance} of {name}'s {measure} (--max-drop)."
    if found.more_data:
        yield f"About {found.more_data:.1f}x the calibration data would decide on the next faster candidate."
    if (drop := worst_class_drop(found.trial, standing)) and drop[1] > 0:
        yield f"The class that loses most on the test part is {drop[0]!r}: {100 * drop[1]:.1f} points."
    if energy := found.trial.energy_mj(standing.problem):
        source = "measured" if found.trial.measured_energy_mj else "estimated from --power"
        yield (
            f"A prediction takes {show('energy', energy)} ({source}). "
            f"A battery of {BATTERY_WH:g} Wh would last for {BATTERY_WH * 3.6e6 / energy:.2g} of them."
        )


def _on_exits(standing: Standing) -> Iterator[str]:
    recommended, plain = standing.recommendation.trial, standing.best_plain
    if not recommended.exits:
        yield "Exits don't pay here: the recommended trial has none."
    elif plain and plain.latency_ms < 1.1 * recommended.latency_ms:
        yield f"Exits buy little speed here: trial {plain.number} has none, and takes {show('time', plain.latency_ms)}."


def _on_budgets(standing: Standing, ruled_out: set[Kind]) -> Iterator[str]:
    problem, budgets = standing.problem, standing.problem.budgets
    for kind in budgets.limits:
        # A policy that the budget ruled out leaves no trial, so being near the limit counts as binding.
        most = max(trial.use(problem)[kind] for trial in standing.trials)
        if most < budgets.limits[kind] / 2 and kind not in ruled_out:
            yield f"The budget of {budgets.describe(kind)} never bound: no trial needed more than {show(kind, most)}."
    if problem.device_is_host:
        yield "Latencies are this machine's, not your phone's. To measure there, add --device adb or ssh://user@host."
