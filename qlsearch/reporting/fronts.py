"""The page's fronts: the study's own, and those of the same networks on other devices or budgets."""

from collections.abc import Sequence
from typing import Any

from qlsearch.data.tasks import Task
from qlsearch.reporting.axes import BLUE, GREEN, GREY, ORANGE, PINK, Json, error_axis, latency_axis, rule, titled
from qlsearch.reporting.markup import Html, beside, chart, label, note, section, table, tag
from qlsearch.reporting.tables import Table
from qlsearch.search.neighbours import Baseline
from qlsearch.search.standing import Standing
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_network
from qlsearch.space.budget import show

_MARKERS = {
    "recommended": {"symbol": "star", "size": 17, "color": ORANGE},
    "reference": {"symbol": "circle-open", "size": 22, "color": "#202124", "line": {"width": 2}},
    "best without exits": {"symbol": "square-open", "size": 15, "color": GREEN, "line": {"width": 2}},
}
_FAR = 30  # a budget this many times the slowest trial would squeeze the front into a corner
_TWO_COLUMNS = {"entrywidthmode": "fraction", "entrywidth": 0.49}
_FIGURES = ["trial", "calibration", "test error", "mean", "p95", "work", "size", "exits", "network"]


def front_section(standing: Standing, roles: dict[str, Trial], baseline: Baseline | None) -> Html:
    task = standing.problem.data.task
    shown = sorted({t.key: t for t in (*standing.front, *roles.values())}.values(), key=lambda t: t.latency_ms)
    rows = [[*_cells(t, task), ", ".join(role for role, own in roles.items() if own.key == t.key)] for t in shown]
    return section(
        "The front",
        note("Each point is a trial: one network with one set of thresholds. Lower and further left is better."),
        beside(_front_chart(standing, roles, "calibration", None), _front_chart(standing, roles, "test", baseline)),
        table(Table([*_FIGURES, "role"], rows, (8, 9))),
    )


def devices_section(standings: dict[str, Standing]) -> Html:
    """By study name. They share their networks."""
    rows, traces = [], []
    for name, standing in standings.items():
        problem, task = standing.problem, standing.problem.data.task
        best = _cells(standing.recommendation.trial, task) if standing.front else ["none fits", *[""] * 8]
        rows.append([name, problem.device_name, str(problem.budgets), best[0], *best[2:5], best[-1]])
        traces.append(_trace(standing.front, task, "test", label(f"{name}: {problem.device_name}"), lines=True))
    header = ["study", "device", "budgets", "recommended", "test error", "mean", "p95", "network"]
    if len(standings) == 1:
        more = tag("p", "To compare another, run the same search with another ", tag("code", "--device"), ".")
    else:
        times = [trial.latency_ms for standing in standings.values() for trial in standing.front]
        axes = {"xaxis": latency_axis(times), "yaxis": error_axis(task.name, "test")}
        more = chart("devices", traces, **titled("The front of each study"), **axes)
    return section("Devices", table(Table(header, rows, (0, 1, 2, 7))), more)


def _front_chart(standing: Standing, roles: dict[str, Trial], part: str, baseline: Baseline | None) -> Html:
    task, budgets = standing.problem.data.task, standing.problem.budgets
    on_front, feasible = ({trial.key for trial in trials} for trials in (standing.front, standing.feasible))
    beaten = [trial for trial in standing.feasible if trial.key not in on_front]
    over = [trial for trial in standing.trials if trial.key not in feasible]
    traces = [
        _trace(beaten, task, part, "other trials", marker={"color": GREY, "size": 6}),
        _trace(over, task, part, "over budget", marker={"color": GREY, "size": 7, "symbol": "x"}),
        _trace(standing.front, task, part, "front", lines=True, marker={"color": BLUE, "size": 8}),
        *(_trace([roles[role]], task, part, role, marker=marker) for role, marker in _MARKERS.items() if role in roles),
    ]
    times, shapes = [trial.latency_ms for trial in standing.trials], []
    if (budget := budgets.limits.get("time")) is not None:
        is_far = budget > _FAR * max(times)
        shapes.append(rule("x", budget, f"budget {budgets.describe('time')}" + " →" * is_far, ORANGE))
        times += [] if is_far else [budget]
    errors = [getattr(trial, f"{part}_error") for trial in standing.trials]
    if baseline:
        shapes.append(rule("y", baseline.test_error, f"{baseline.name}, {task.describe(baseline.test_error)}", PINK))
        errors.append(baseline.test_error)
    margin = 0.08 * (max(errors) - min(errors)) + 0.02 * min(errors) + 1e-4
    title = "On calibration, where every choice is made" if part == "calibration" else "On the test part, only reported"
    axes = {"xaxis": latency_axis(times), "yaxis": error_axis(task.name, part)}
    axes["yaxis"]["range"] = [min(errors) - margin, max(errors) + margin]
    return chart(f"front-{part}", traces, **titled(title), **axes, shapes=shapes, legend=_TWO_COLUMNS)


def _trace(trials: Sequence[Trial], task: Task, part: str, name: str, lines: bool = False, **style: Any) -> Json:
    return {
        "name": name,
        "x": [trial.latency_ms for trial in trials],
        "y": [getattr(trial, f"{part}_error") for trial in trials],
        "text": [
            "<br>".join(label(f"{key}: {cell}") for key, cell in zip(_FIGURES, _cells(trial, task), strict=True))
            for trial in trials
        ],
        "hoverinfo": "text",
        "mode": "lines+markers" if lines else "markers",
        "line": {"shape": "hv"},
        **style,
    }


def _cells(trial: Trial, task: Task) -> list[str]:
    return [
        str(trial.number),
        task.describe(trial.calibration_error),
        task.describe(trial.test_error),
        show("time", trial.latency_ms),
        show("time", trial.latency("p95")),
        show("flops", trial.flops),
        show("size", trial.size_bytes),
        str(trial.exits),
        describe_network(trial.params),
    ]
