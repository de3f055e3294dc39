"""A study as one page."""

from collections.abc import Iterator, Sequence

from qlsearch.reporting.drawing import drawing
from qlsearch.reporting.exits import combinations_section, depth_section, sensitivity_section
from qlsearch.reporting.fronts import devices_section, front_section
from qlsearch.reporting.markup import Html, document, note, section, table, tag
from qlsearch.reporting.mistakes import mistakes_section
from qlsearch.reporting.tables import Analysis, baselines_table
from qlsearch.search.neighbours import sorensen_baseline
from qlsearch.search.scoring import Scorer
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_network
from qlsearch.space.budget import show


def page(study: Study, numbers: dict[str, int], remarks: Sequence[str], analysis: Analysis) -> str:
    """`numbers` names the trial in each role, "recommended" and "reference" among them."""
    problem, data, scorer = study.problem, study.problem.data, study.judge.scorer
    trials = {trial.number: trial for trial in study.trials()}
    roles = {role: trials[number] for role, number in numbers.items()}
    recommended, analysed = roles["recommended"], trials[analysis["trial"]]
    train, rank, confirm, test = data.part_sizes
    sections = [
        section(
            f"Recommended: trial {recommended.number}, {describe_network(recommended.params)}",
            tag("div", *_cards(scorer, recommended, roles["reference"]), kind="cards"),
            drawing(recommended, study.setting),
            tag("ul", *(tag("li", remark) for remark in remarks)),
        ),
        front_section(study.standing(), roles, sorensen_baseline(study.store, data)),
        mistakes_section(scorer, roles),
    ]
    if analysis["baselines"]:
        sections.append(
            section("Baselines on the same split", table(baselines_table(analysis)), *map(note, analysis["notes"]))
        )
    if analysed is not recommended:
        title = f"The best with exits: trial {analysed.number}, {analysis['network']}"
        sections.append(section(title, drawing(analysed, study.setting)))
    if analysed.exits:
        sections += [sensitivity_section(analysis), combinations_section(analysis)]
    sections += [depth_section(analysis), devices_section({s.name: s.standing() for s in (study, *study.siblings())})]
    about = (
        f"The {'simulated ' * data.simulated}data “{data.name}” has {train:,} rows to train, {rank + confirm:,} to "
        f"calibrate and {test:,} to test. {len(trials):,} trial(s) on {problem.device_name}. "
        f"Budgets: {problem.budgets}."
    )
    return document(f"{study.name} - qlsearch", tag("h1", study.name), note(about), *sections)


def _cards(scorer: Scorer, trial: Trial, reference: Trial) -> Iterator[Html]:
    """Intervals resample whole groups, since near-copies are not independent evidence."""

    def card(title: str, figure: str, detail: str) -> Html:
        return tag("div", title, tag("strong", figure), tag("small", detail))

    def interval(low: str, high: str) -> str:
        return f"95% interval {low} to {high}" if low != high else "no interval: the test rows all agree"

    def signed(change: float) -> str:
        return f"{change:+.2f} m" if scorer.task.name == "localization" else f"{100 * change:+.2f} points"

    groups, describe, answers = scorer.groups["test"], scorer.task.describe, scorer.tested(trial.network, trial.policy)
    errors = scorer.test_errors(answers)
    yield card("Test error", describe(trial.test_error), interval(*map(describe, groups.interval(errors))))
    if "zone" in answers:
        is_right = answers["zone"] == scorer.setting.dataset.truth.zones[scorer.data.test]
        ends = (f"{end:.1%}" for end in groups.interval(is_right))
        yield card("Right building and floor", f"{is_right.mean():.1%}", interval(*ends))
    if reference.key != trial.key:
        change = errors - scorer.test_errors(scorer.tested(reference.network, reference.policy))
        yield card(
            "Error against the reference", signed(change.mean()), interval(*map(signed, groups.interval(change)))
        )
    detail = f"spread {show('time', trial.spread_ms)}, p95 {show('time', trial.latency('p95'))}"
    yield card("Mean latency", show("time", trial.latency_ms), detail)
    yield card("File", show("size", trial.size_bytes), f"{show('flops', trial.flops)} at most")
