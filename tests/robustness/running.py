"""Searches as processes of their own, to watch and to kill."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from qlsearch.errors import InputError
from qlsearch.search.attempts import read_attempts
from qlsearch.search.database import ATTEMPTS, Database
from qlsearch.verbs.opening import open_study
from tests.searches import flags, write_space, write_survey

PATIENCE_SECONDS = 240
# Every attempt trains a new backbone once, so that counts of networks, trials and files can be compared.
SPACE = {
    "backbones": {"dense": {"width": [8, 12, 16, 20, 24, 28], "depth": 1, "bottleneck": 0, "relative": True}},
    "exits": {"count": 0, "scouts": 0},
    "compression": {"precisions": "float32"},
    "training": {"examples": 4000, "learning_rate": 0.015, "rounds": 1},
    "localization": {"places": 40},
}

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds child processes through /proc")


def tiny_search(folder, space=SPACE, **more):
    """The arguments of `optimize`."""
    data, test = write_survey(folder / "train.csv", seed=0), write_survey(folder / "test.csv", seed=1, scans=1)
    return {"data": data, "test": test, "space": write_space(folder / "space.yaml", space), "study": "tiny"} | more


@contextmanager
def searching(arguments, **options):
    command = [sys.executable, "-m", "qlsearch", "optimize", *flags(arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background would pass on an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, **pipes, **options) as process:
        signal.signal(signal.SIGINT, before)
        try:
            yield process
        finally:
            process.kill()


def finished(process, status=0):
    out, errors = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return out + errors


def until(condition, process=None):
    """The first true value. A study that isn't there yet counts as false."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except InputError:
            pass
        assert process is None or process.poll() is None, f"The search ended first: {process.communicate()}"
        time.sleep(0.05)
    raise TimeoutError


def study_of(arguments):
    return open_study(arguments["study"], arguments["storage"], arguments.get("artifacts"))


def attempts_of(study):
    return read_attempts(study.database, study.problem)


def owners(arguments):
    """Of the networks in training."""
    return {row.owner for row in Database(arguments["storage"], create=False).rows(ATTEMPTS)} - {None}


def states(study):
    """Of the trials as Optuna has them, but for those that a faster timing has replaced."""
    storage = study.database.optuna
    replaced = {trial.number for trial in study.trials()} - {trial.number for trial in study.standing().trials}
    trials = storage.get_all_trials(storage.get_study_id_from_name(study.name))
    return [trial.state.name for trial in trials if trial.number not in replaced]


def written(folder):
    """Each weights file, with what would change if it were trained again."""
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("weights/[!.]*")}


def children(pid):
    return [number for number in map(int, filter(str.isdigit, os.listdir("/proc"))) if _parent_if_alive(number) == pid]  # noqa: PTH208


def all_gone(pids):
    return until(lambda: all(_parent_if_alive(pid) is None for pid in pids))


def _parent_if_alive(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return None if state == "Z" else int(parent)
