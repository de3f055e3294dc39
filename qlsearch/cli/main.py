"""The commands. Each loads what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import qlsearch
from qlsearch.cli.options import (
    DEVICE,
    NEW_SURVEY,
    READING,
    SCALING,
    STORAGE,
    Budget,
    BudgetOn,
    Json,
    Seed,
    Storage,
    Study,
    Target,
    Test,
    Trial,
    given,
    option,
    taking,
)
from qlsearch.cli.output import plain, print_json, warn, write_csv
from qlsearch.errors import InputError, QlsearchError

INTERRUPTED = 130

Bundle = Annotated[Path, typer.Argument(help="A folder that `qlsearch export` wrote.", show_default=False)]
Inputs = Annotated[
    list[str], typer.Argument(help="Files or folders, read as the training data was.", show_default=False)
]
TIMING_DEVICE = DEVICE | {
    "device": Annotated[
        str | None, option("Where to time, as for `optimize`. By default the study's own figures.", "Device", "DEVICE")
    ]
}

app = typer.Typer(
    help="Find the fastest neural network that is accurate enough for a device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would show local variables, such as a storage URL's password
)


@app.command()
@taking(DEVICE, STORAGE, READING, SCALING)
def optimize(
    budget: Budget = None,
    budget_on: BudgetOn = None,
    data: Annotated[
        list[str] | None,
        option("A survey, images, or uji, fashion-mnist or cifar10. Without it, a simulation.", None, "PATH|NAME"),
    ] = None,
    test: Test = None,
    model: Annotated[str | None, option("A trained .keras or .h5 classifier to make faster.", None, "FILE")] = None,
    max_drop: Annotated[
        float | None,
        option("The loss to accept: accuracy (default 0.01), or a share of the distance (0.05).", None, "X"),
    ] = None,
    prefer: Annotated[Literal["fast", "accurate"] | None, option("Which trial to recommend; fast by default.")] = None,
    space: Annotated[
        str | None, option("A preset (see `qlsearch spaces`) or your own file.", "Search", "NAME|FILE")
    ] = None,
    networks: Annotated[int | None, option("Train at most this many in all. 12 without --time.", "Search", "N")] = None,
    time: Annotated[str | None, option("Stop after this long. 10m without --networks.", "Search", "10m")] = None,
    quantize: Annotated[bool | None, option("--no-quantize keeps float32.", "Search")] = None,
    prune: Annotated[bool | None, option("Whether channels may be removed.", "Search")] = None,
    contexts: Annotated[str | None, option("YAML that lists the classes of each context.", "Search", "FILE")] = None,
    workers: Annotated[int | None, option("Networks to train at once on this machine.", "Search", "N")] = None,
    seed: Seed = None,
    target: Target = None,
    power: Annotated[float | None, option("Its draw while predicting, to estimate energy.", "Device", "WATTS")] = None,
    study: Study = None,
    **shared: Any,
) -> None:
    """Search for the fastest networks within the budgets. The same command again goes on."""
    arguments = given(locals())
    from qlsearch.cli.progress import showing_progress
    from qlsearch.cli.studies import print_summary
    from qlsearch.verbs.optimize import Interrupted

    try:
        with showing_progress() as progress:
            summary = qlsearch.optimize(**arguments, progress=progress)
    except Interrupted as stop:
        print_summary(stop.summary, arguments)
        warn("Stopped early. The same command goes on from here.")
        raise typer.Exit(INTERRUPTED) from None
    print_summary(summary, arguments)


@app.command()
@taking(STORAGE)
def front(
    study: Study = None,
    json: Json = False,
    csv: Annotated[bool, option("Print CSV.", None, None, "--csv")] = False,
    **shared: Any,
) -> None:
    """Show a study's Pareto front."""
    arguments = given(locals(), "json", "csv")
    if json and csv:
        raise InputError("Give --json or --csv, not both.")
    if json:
        print_json(qlsearch.front(**arguments))
    elif csv:
        rows = qlsearch.front(**arguments)
        write_csv(sys.stdout, rows[0], (row.values() for row in rows))
    else:
        from qlsearch.cli.studies import print_summary

        print_summary(qlsearch.summary(**arguments), arguments)


@app.command()
@taking(STORAGE)
def export(
    out: Annotated[Path, option("The folder to write.", None, "DIR")],
    trial: Trial = None,
    target: Annotated[
        list[str] | None, option("Add a helper: python, android or web. May be repeated.", None, "APP")
    ] = None,
    stages: Annotated[
        bool, option("Add each stage as a file, for GPU and NPU delegates.", None, None, "--stages")
    ] = False,
    include_samples: Annotated[
        bool, option("Add up to 200 of your test inputs.", None, None, "--include-samples")
    ] = False,
    timing_kit: Annotated[
        bool, option("Write the front's files to time by hand instead.", None, None, "--timing-kit")
    ] = False,
    study: Study = None,
    **shared: Any,
) -> None:
    """Write a trial as a bundle: one LiteRT file and its manifest."""
    qlsearch.export(**given(locals()))
    from qlsearch.cli.bundles import print_exported

    print_exported(out, timing_kit)


@app.command()
@taking(NEW_SURVEY)
def predict(
    bundle: Bundle,
    data: Inputs,
    out: Annotated[Path | None, option("Write the CSV here, and not to standard output.", None, "FILE.csv")] = None,
    context: Annotated[str | None, option("For a routed model, the context if you know it.", None, "NAME")] = None,
    **shared: Any,
) -> None:
    """Run a bundle over data."""
    arguments = given(locals(), "out")
    from qlsearch.cli.bundles import check_spares_inputs, write_predictions

    check_spares_inputs(out, [*data, *(shared["positions"] or ())], bundle)
    write_predictions(qlsearch.predict(**arguments), out)


@app.command()
@taking(NEW_SURVEY)
def evaluate(bundle: Bundle, data: Inputs, json: Json = False, **shared: Any) -> None:
    """Score a bundle on labelled data."""
    figures = qlsearch.evaluate(**given(locals(), "json"))
    from qlsearch.cli.bundles import print_evaluation

    (print_json if json else print_evaluation)(figures)


@app.command()
@taking(DEVICE, NEW_SURVEY)
def calibrate(
    bundle: Bundle,
    budget: Annotated[list[str] | None, option("Such as 30ms.", None, "TIME")] = None,
    budget_on: BudgetOn = None,
    data: Annotated[
        list[str] | None, option("Labelled data, unseen by the model, to sweep anew.", None, "PATH")
    ] = None,
    json: Json = False,
    **shared: Any,
) -> None:
    """Time a bundle on a device, and set its thresholds for that device."""
    result = qlsearch.calibrate(**given(locals(), "json"))
    from qlsearch.cli.bundles import print_calibration

    (print_json if json else print_calibration)(result)


@app.command()
@taking(DEVICE, READING)
def inspect(
    source: Annotated[list[str], typer.Argument(help="Data, or a .keras or .h5 file.", show_default=False)],
    test: Test = None,
    target: Target = None,
    seed: Seed = None,
    json: Json = False,
    **shared: Any,
) -> None:
    """Show how data is read and split, or where a Keras model can be cut."""
    found = qlsearch.inspect(**given(locals(), "json"))
    from qlsearch.cli.inspection import print_inspection

    (print_json if json else print_inspection)(found)


@app.command()
@taking(DEVICE)
def plan(
    budget: Annotated[list[str], option("Such as 1e8flops, or 30ms on the --device.", None, "AMOUNT")],
    input: Annotated[str, option("Height x width x channels, or steps x channels.", None, "32x32x3")],
    classes: Annotated[int, option("The size of the output layer.", None, "N")],
    alpha: Annotated[float | None, option("The convolutions' share of the budget; 0.8 by default.", None, "X")] = None,
    beta: Annotated[str | None, option("Each layer's share of that; 0.1,0.6,0.3 by default.", None, "X,X,X")] = None,
    kernel: Annotated[str | None, option("The kernel sizes to try; 3,5,7 by default.", None, "N,...")] = None,
    separation: Annotated[str | None, option("The layers that become two, such as 1 or 13.", None, "LAYERS")] = None,
    late_pooling: Annotated[bool | None, option("--no-late-pooling pools after the first layer too.")] = None,
    out: Annotated[Path | None, option("Write the networks as a space for `optimize --space`.", None, "FILE")] = None,
    json: Json = False,
    **shared: Any,
) -> None:
    """List the three-convolution networks at the edge of a budget, without training."""
    found = qlsearch.plan(**given(locals(), "json"))
    from qlsearch.cli.plans import print_plan

    (print_json if json else print_plan)(found)


@app.command()
@taking(TIMING_DEVICE, STORAGE)
def analyze(
    study: Study = None,
    trial: Annotated[
        int | None, option("By default the recommended trial or, if it has no exits, the best that has.", None, "N")
    ] = None,
    json: Json = False,
    **shared: Any,
) -> None:
    """Show what depth, thresholds and each exit do for a trial, and a survey's baselines."""
    found = qlsearch.analyze(**given(locals(), "json"))
    from qlsearch.cli.analyses import print_analysis

    (print_json if json else print_analysis)(found)


@app.command()
@taking(STORAGE)
def report(
    out: Annotated[Path | None, option("The page to write; report.html by default.", None, "FILE.html")] = None,
    study: Study = None,
    **shared: Any,
) -> None:
    """Write a study as one HTML page that works offline."""
    print(plain(f"Wrote {qlsearch.report(**given(locals()))}."))


@app.command()
def dashboard(
    storage: Storage = None,
    port: Annotated[int | None, option("On 127.0.0.1; 8080 by default.", None, "N")] = None,
) -> None:
    """Serve optuna-dashboard on this machine."""
    with suppress(KeyboardInterrupt):
        qlsearch.dashboard(**given(locals()), ready=lambda url: print(f"Open {url} (Ctrl-C stops).", flush=True))


@app.command()
@taking(STORAGE)
def studies(
    delete: Annotated[list[str] | None, option("Delete this study.", None, "NAME")] = None,
    free: Annotated[bool, option("Delete the artifacts that no study needs.", None, None, "--free")] = False,
    json: Json = False,
    **shared: Any,
) -> None:
    """List studies with their devices side by side, or delete some."""
    from qlsearch.cli.studies import print_studies
    from qlsearch.space.budget import show

    place = given(shared)
    for name in delete or ():
        qlsearch.delete(name, **place)
        print(plain(f"Deleted {name}." + " `qlsearch studies --free` frees its files." * (not free)))
    if free:
        print(f"Freed {show('size', qlsearch.free(**place))}.")
    if not (delete or free):
        (print_json if json else print_studies)(qlsearch.studies(**place))


@app.command()
def spaces(name: Annotated[str | None, typer.Argument(help="Print this one, to copy and change.")] = None) -> None:
    """List the preset search spaces."""
    from qlsearch.space.files import space_path

    if name:
        print(space_path(name).read_text("utf-8"), end="")
    for preset, description in ({} if name else qlsearch.spaces()).items():
        print(f"{preset:18}{description}")


def run() -> None:
    # The libraries load many lasting objects, and the collector would walk them again and again, and once more at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="qlsearch")
    except QlsearchError as error:
        warn(f"Error: {error}")
        sys.exit(error.exit_status)
    except BrokenPipeError:  # as under `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        # SQLAlchemy's own message would hold the statement and its values.
        is_database = type(error).__module__.startswith(("sqlalchemy", "sqlite3", "optuna.exceptions"))
        if not (is_database or isinstance(error, OSError | MemoryError)):
            raise
        cause = getattr(error.__cause__, "orig", None) or getattr(error, "orig", error)
        warn(f"Error: {str(cause).strip() or 'out of memory'}. Studies keep all that was finished.")
        sys.exit(QlsearchError.exit_status)
