"""The page's account of an analysis: thresholds, combinations of exits and depth."""

from qlsearch.reporting import tables
from qlsearch.reporting.axes import error_axis, rule, titled
from qlsearch.reporting.markup import Html, beside, chart, note, section, table, tag
from qlsearch.reporting.tables import Analysis


def sensitivity_section(analysis: Analysis) -> Html:
    plain = analysis["combinations"][0]
    unit, scale = ("us", 1000) if plain["latency_ms"] < 1 else ("ms", 1)

    def by_method(name: str, figure: str, factor: float, title: str, axis: dict[str, object]) -> Html:
        methods = dict.fromkeys(row["method"] for row in analysis["sensitivity"])
        traces = [
            {
                "name": tables.method_name(method) + " (the trial's)" * (method == analysis["method"]),
                "x": [row["threshold"] for row in analysis["sensitivity"] if row["method"] == method],
                "y": [row[figure] * factor for row in analysis["sensitivity"] if row["method"] == method],
                "mode": "lines+markers",
            }
            for method in methods
        ]
        is_estimated = figure == "latency_ms" and plain["estimated"]
        without = [rule("y", plain[figure] * factor, "without exits" + " (estimated)" * is_estimated)]
        return chart(name, traces, **titled(title), xaxis=titled("threshold"), yaxis=axis, shapes=without)

    errors, times = error_axis(analysis["task"], "calibration"), titled("mean latency", ticksuffix=f" {unit}")
    return section(
        "Thresholds",
        note(
            f"Trial {analysis['trial']} with one threshold at every exit: the higher it is, the more inputs leave "
            "early. The latencies of other methods than the trial's are estimated from its timed paths."
        ),
        beside(
            by_method("sensitivity-error", "calibration_error", 1, "What it costs", errors),
            by_method("sensitivity-latency", "latency_ms", scale, "What it saves", times),
        ),
    )


def combinations_section(analysis: Analysis) -> Html:
    return section(
        "Combinations of exits",
        note(
            f"Each row is trial {analysis['trial']} as a file with only those exits. It has the fastest thresholds "
            "whose calibration error is within the tolerance of the first row or, if none is, the most accurate. "
            "Unlike the recommendation, that is no tested promise."
        ),
        table(tables.combinations_table(analysis)),
        note(tables.estimates_note(analysis, "combinations")),
    )


def depth_section(analysis: Analysis) -> Html:
    parts: list[Html] = []
    if analysis["exits"]:
        parts += [tag("h3", f"Trial {analysis['trial']}, ended at each exit"), table(tables.depth_table(analysis))]
    if analysis["trials_by_depth"]:
        parts += [
            tag("h3", "The most accurate trial without exits at each depth"),
            table(tables.trials_table(analysis)),
        ]
    return section("Depth", *parts, note(tables.estimates_note(analysis, "depth")))
