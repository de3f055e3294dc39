"""Where a trial goes wrong on the test part: distances and a map for positions, confusions for classes."""

from collections import Counter

import numpy as np

from qlsearch.data.targets import UNKNOWN, Targets, Truth
from qlsearch.policy.outcomes import Arrays
from qlsearch.reporting.axes import GREY, Json, titled
from qlsearch.reporting.markup import Html, beside, chart, label, note, section, table, tag
from qlsearch.reporting.tables import Table
from qlsearch.search.scoring import Scorer
from qlsearch.search.trial import Trial

MOST_CLASSES = 24  # in the matrix
_MOST_PAIRS = 10
_LONGEST_TICK = 18
_UNSEEN = "not in the training data"


def mistakes_section(scorer: Scorer, roles: dict[str, Trial]) -> Html:
    trial, truth = roles["recommended"], scorer.setting.dataset.truth[scorer.data.test]
    answers = scorer.tested(trial.network, trial.policy)
    if scorer.task.name == "classification":
        return section("Confusions", *confusions(truth.labels, answers["best"], scorer.data.targets.classes))
    explained = (
        f"The {len(truth):,} test scans. On the map each dot is a true position, relative to the site's origin. "
        "Its colour is the mean error there, and its line ends at the mean answer."
    )
    charts = _cdf(scorer, roles), error_map(truth, answers, scorer.test_errors(answers), scorer.data.targets)
    return section("Where it is wrong", note(explained), beside(*charts))


def _cdf(scorer: Scorer, roles: dict[str, Trial]) -> Html:
    shares, traces = np.linspace(0, 1, 201), dict[str, Json]()
    for role, trial in roles.items():
        errors = np.quantile(scorer.test_errors(scorer.tested(trial.network, trial.policy)), shares).round(3)
        name = f"{role}: median {errors[100]:.2f} m, 95% within {errors[190]:.2f} m"
        traces.setdefault(trial.key, {"name": name, "x": errors.tolist(), "y": shares.tolist(), "mode": "lines"})
    reach = 1.1 * max(trace["x"][198] for trace in traces.values())  # a few far misses would flatten the rest
    return chart(
        "cdf",
        list(traces.values()),
        **titled("The share of scans within each distance"),
        xaxis=titled("test error", ticksuffix=" m", range=[0, reach]),
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
        showlegend=True,
    )


def error_map(truth: Truth, answers: Arrays, errors: np.ndarray, targets: Targets) -> Html:
    """One building and floor at a time, since they overlap."""
    zones = np.unique(truth.zones).tolist()
    traces = []
    for zone in zones:
        rows = truth.zones == zone
        points, point_of, counts = np.unique(truth.positions[rows], axis=0, return_inverse=True, return_counts=True)
        error, x, y = (np.bincount(point_of, each[rows]) / counts for each in (errors, *answers["position"].T))
        lines = {
            axis: [end for pair in np.column_stack(ends).round(2).tolist() for end in (*pair, None)]
            for axis, ends in {"x": (points[:, 0], x), "y": (points[:, 1], y)}.items()
        }
        dots = {
            "x": points[:, 0].round(2).tolist(),
            "y": points[:, 1].round(2).tolist(),
            "text": [f"{mean:.2f} m over {count} scan(s)" for mean, count in zip(error, counts, strict=True)],
            "marker": {"color": error.round(2).tolist(), "coloraxis": "coloraxis", "size": 9, "line": {"width": 0.5}},
        }
        shown = {"visible": zone == zones[0]}
        traces.append(lines | shown | {"mode": "lines", "line": {"color": GREY, "width": 1}, "hoverinfo": "skip"})
        traces.append(dots | shown | {"mode": "markers", "hoverinfo": "text"})
    buttons = [
        {
            "label": label(_zone_name(zone, targets)),
            "method": "restyle",
            "args": [{"visible": [other == zone for other in zones for _ in range(2)]}],
        }
        for zone in (zones if targets.zones else ())
    ]
    colors = {"colorscale": "YlOrRd", "reversescale": True, "cmin": 0, "cmax": float(np.quantile(errors, 0.95))}
    return chart(
        "map",
        traces,
        **titled("Errors across the site"),
        margin={"t": 72 if buttons else 36},
        xaxis={"ticksuffix": " m"},
        yaxis={"ticksuffix": " m", "scaleanchor": "x"},
        coloraxis=colors | {"colorbar": {"ticksuffix": " m", "thickness": 12, "outlinewidth": 0}},
        updatemenus=[{"buttons": buttons, "x": 0, "xanchor": "left", "y": 1.01, "yanchor": "bottom", "bgcolor": "#fff"}]
        * bool(buttons),
        showlegend=False,
    )


def confusions(labels: np.ndarray, answers: np.ndarray, classes: tuple[str, ...]) -> tuple[Html, Html]:
    def name(index: int) -> str:
        return _UNSEEN if index == UNKNOWN else classes[index]

    pairs, sizes = Counter(zip(labels.tolist(), answers.tolist(), strict=True)), Counter(labels.tolist())
    wrong = [(pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]]
    by_trouble = dict.fromkeys([*(index for pair, _ in wrong for index in pair), *sorted(sizes)])
    shown = sorted(list(by_trouble)[:MOST_CLASSES])
    names = [name(index) for index in shown]
    ticks = [label(text if len(text) <= _LONGEST_TICK else f"{text[: _LONGEST_TICK - 1]}…") for text in names]
    axis = {"tickvals": list(range(len(shown))), "ticktext": ticks, "showgrid": False}
    matrix = {
        "type": "heatmap",
        # The diagonal is left blank, or it would drown the mistakes.
        "z": [[None if true == given else pairs[true, given] for given in shown] for true in shown],
        "text": [[str(pairs[true, given] or "") for given in shown] for true in shown],
        "texttemplate": "%{text}",
        "hovertext": [[label(f"{name(t)} taken for {name(g)}: {pairs[t, g]}") for g in shown] for t in shown],
        "hoverinfo": "text",
        "colorscale": [[0, "#f4f7fa"], [1, "#e8833a"]],
        "zmin": 0,
        "zmax": wrong[0][1] if wrong else 1,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
    }
    whole = len(by_trouble) <= MOST_CLASSES
    figure = chart(
        "confusions",
        [matrix],
        **titled("Test rows by class" if whole else f"The {MOST_CLASSES} classes in the commonest mistakes"),
        xaxis=titled("answered", **axis),
        yaxis=titled("true", autorange="reversed", **axis),
    )
    rows = [[name(t), name(g), f"{count:,}", f"{count / sizes[t]:.1%}"] for (t, g), count in wrong[:_MOST_PAIRS]]
    listed = tag(
        "div",
        tag("h3", "The commonest mistakes"),
        table(Table(["true", "answered", "rows", "of the class"], rows, (0, 1))),
    )
    counted = f"The recommended trial gets {sum(count for _, count in wrong):,} of {len(labels):,} test rows wrong."
    return note(counted), beside(figure, listed if wrong else None)


def _zone_name(zone: int, targets: Targets) -> str:
    if zone == UNKNOWN:
        return _UNSEEN
    return ", ".join(f"{kind} {name}" for kind, name in targets.zones[zone] if name is not None)
