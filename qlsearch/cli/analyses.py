"""Printing an analysis."""

from qlsearch.cli.output import plain, print_table
from qlsearch.reporting import tables
from qlsearch.reporting.tables import Analysis, Table


def print_analysis(analysis: Analysis) -> None:
    simulated = " (simulated data)" * analysis["simulated"]
    print(plain(f"Trial {analysis['trial']} of {analysis['study']}{simulated}: {analysis['network']}."))
    print(plain(tables.estimates_note(analysis, "depth", "sensitivity", "combinations")))
    if analysis["exits"]:
        _section("Depth: the network ended at each exit", tables.depth_table(analysis))
    else:
        print("It has no exits, so there are no thresholds to vary.")
    if analysis["trials_by_depth"]:
        _section("Depth: the most accurate trial without exits at each", tables.trials_table(analysis))
    if analysis["exits"]:
        _section("One threshold at every exit: calibration error and latency", tables.sensitivity_table(analysis))
    gating = f", gated by {tables.method_name(analysis['method'])}" if analysis["exits"] else ""
    _section(f"Each combination of exits as a file of its own{gating}", tables.combinations_table(analysis))
    if analysis["baselines"]:
        _section("Baselines on the same split", tables.baselines_table(analysis))
    for note in analysis["notes"]:
        print(note)


def _section(title: str, table: Table) -> None:
    print(f"\n{title}")
    print_table(table.header, table.rows, table.left)
