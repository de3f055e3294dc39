"""A search's progress, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, ProgressColumn, SpinnerColumn, Task, TextColumn
from rich.progress import Progress as Bar
from rich.text import Text

from qlsearch.cli.output import plain
from qlsearch.search.loop import Progress
from qlsearch.space.budget import show


class _TimeLeft(ProgressColumn):
    def render(self, task: Task) -> Text:
        ends_at = task.fields["ends_at"]
        return Text("" if ends_at is None else "{}:{:02} left".format(*divmod(int(max(0, ends_at - monotonic())), 60)))


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    columns = (SpinnerColumn(), BarColumn(12), _TimeLeft(), TextColumn("{task.description}", markup=False))
    # Redrawn twice a second at most: more would disturb the timings.
    with Bar(*columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=1, ends_at=None)

        def report(progress: Progress) -> None:
            for note in progress.notes:
                console.print(plain(note))
            ends_at = None if progress.seconds_left is None else monotonic() + progress.seconds_left
            text = "; ".join(filter(None, [_best(progress), progress.doing]))
            bar.update(task, completed=progress.share_done, description=text, ends_at=ends_at)
            if not console.is_terminal and progress.doing.startswith("training"):
                console.print(f"[{progress.share_done:4.0%}] {text}")

        yield report


def _best(progress: Progress) -> str:
    if not (progress.standing and progress.standing.front):
        return ""
    best, task = progress.standing.recommendation.trial, progress.standing.problem.data.task
    return f"best {task.describe(best.calibration_error)} in {show('time', best.latency_ms)}"
