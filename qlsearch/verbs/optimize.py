"""The main job."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal

from pydantic import Field

from qlsearch.data.dataset import Target
from qlsearch.data.sources import Data
from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.search.cleaning import in_use
from qlsearch.search.colleagues import Orders, colleagues
from qlsearch.search.database import Database
from qlsearch.search.loop import Limits, Progress, Search
from qlsearch.search.neighbours import sorensen_baseline
from qlsearch.search.problem import Preferences, Problem
from qlsearch.search.study import DEFAULT_STORAGE, Study, store_for, study_names
from qlsearch.search.users_model import completed_scaling, fitted_to, imported
from qlsearch.search.worker.client import Worker
from qlsearch.space.budget import TimeStatistic, parse_budgets, parse_duration
from qlsearch.space.files import load_space
from qlsearch.values import Frozen, as_texts, validated
from qlsearch.verbs.opening import Place
from qlsearch.verbs.problems import Given, default_space, describe_split, read_contexts
from qlsearch.verbs.summary import Summary, summarize

DEFAULT_NETWORKS, DEFAULT_SECONDS = 12, 600.0  # with neither limit given, whichever comes first
SIMULATION_SECONDS = 160.0  # instead, for the first try without data
_CLOSING_SECONDS = 2.5  # of --time, for starting Python and for the summary


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the study had found by then."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


class _Checked(Frozen):
    networks: Annotated[int, Field(ge=0)] | None
    max_drop: Annotated[float, Field(ge=0, lt=1)] | None
    power: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    workers: Annotated[int, Field(ge=1, le=256)]
    budget_on: TimeStatistic
    prefer: Literal["fast", "accurate"]
    target: Target | None


def optimize(
    data: Data = None,
    *,
    test: Data = None,
    model: Place | None = None,
    budget: str | Sequence[str] | None = None,
    budget_on: TimeStatistic = "p95",
    space: Place | None = None,
    target: Target | None = None,
    contexts: Place | None = None,
    device: str = "host",
    threads: int = 1,
    accelerator: str = "cpu",
    power: float | None = None,
    networks: int | None = None,
    time: str | float | None = None,
    quantize: bool | None = None,
    prune: bool | None = None,
    max_drop: float | None = None,
    prefer: Literal["fast", "accurate"] = "fast",
    study: str | None = None,
    storage: Place = DEFAULT_STORAGE,
    artifacts: Place | None = None,
    workers: int = 1,
    seed: int = 0,
    progress: Callable[[Progress], None] = lambda _: None,
    **reading: Any,
) -> Summary:
    """Searches for the fastest networks within the budgets. The arguments are those of `qlsearch optimize`.

    `data` and `test` may also be pairs of arrays, (inputs, labels). The same call again goes on with the same study.
    """
    arguments = locals()
    validated(_Checked, **{name: arguments[name] for name in _Checked.model_fields})
    limits = _limits(networks, time, is_kit=device.startswith("file:"), is_simulated=data is None)
    budgets, given = parse_budgets(as_texts(budget), budget_on), Given.of(data, test, reading)
    chosen_space = load_space(space) if space else None
    options = DeviceOptions(threads=threads, accelerator=accelerator)
    database = Database(storage, create=True)
    store = store_for(database, artifacts)

    with in_use(store, database), closing(connect(device, options)) as meter, Worker() as worker:
        if not study_names(database) or (time and networks is None):  # there will surely be training
            worker.start()
        progress(Progress("reading the data"))
        users = imported(Path(model), store, worker) if model else None
        dataset = given.dataset(store, seed, target or (chosen_space.target if chosen_space else None), users)
        summary = dataset.summary
        progress(Progress("preparing", notes=(*summary.notes, describe_split(summary))))
        scaling = completed_scaling(given.scaling, summary)
        chosen_space = chosen_space or load_space(default_space(summary, users is not None))
        problem = Problem(
            data=summary,
            space=chosen_space.restricted(quantize=quantize, prune=prune),
            seed=seed,
            model=users and fitted_to(users, dataset, scaling, store, worker),
            context_classes=read_contexts(Path(contexts) if contexts else None, summary),
            budgets=budgets,
            device=meter.identity,
            device_name=meter.name,
            device_is_host=device == "host",
            power_watts=power,
            input_scaling=scaling.model_dump(mode="json") if users else None,
        )
        preferences = Preferences(
            max_drop=summary.task.default_max_drop if max_drop is None else max_drop, prefer=prefer
        )
        running = Study.begin(database, store, problem, preferences, study)
        sorensen_baseline(store, summary)  # while TensorFlow loads
        search = Search(running, meter, worker, limits, progress)
        try:
            with colleagues(workers - 1, Orders(str(storage), store, running.name, device, options, limits)):
                search.run()
        except KeyboardInterrupt:
            if running.standing().front:
                raise Interrupted(summarize(running)) from None
            raise
        search.check_something_fits()
        return summarize(running)


def _limits(networks: int | None, time: str | float | None, *, is_kit: bool, is_simulated: bool) -> Limits:
    is_default = networks is None and time is None
    default = SIMULATION_SECONDS if is_simulated else DEFAULT_SECONDS
    seconds = default if is_default else float("inf") if time is None else parse_duration(time)
    deadline = monotonic() + seconds - min(_CLOSING_SECONDS, 0.2 * seconds)
    # A filled kit has no time for any new network.
    return Limits(0 if is_kit else DEFAULT_NETWORKS if is_default else networks, seconds, deadline, insist=is_default)
