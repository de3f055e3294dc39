"""Kill a search at random moments, and check each time that no finished trial is lost and that the front exports.

python benchmarks/kills.py SURVEY [--kills 20]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import qlsearch
from qlsearch.search.attempts import read_attempts
from qlsearch.search.trial import Trial
from qlsearch.verbs.opening import open_study

# Short training, so that more of the kills land in converting, timing and recording.
SPACE = """
backbones: {dense: {width: [32, 8, 12, 16, 20, 24, 28, 40, 48, 56, 64], depth: [1, 2, 3], bottleneck: [0, 4, 6]}}
exits: {count: [0, 1]}
compression: {precisions: [int8, float32]}
training: {examples: 8000, learning_rate: [0.015, 0.01, 0.005]}
"""


def finished_trials(storage: Path) -> list[Trial]:
    return open_study(None, storage, None).trials()


def check(storage: Path, known: list[Trial], bundle: Path) -> list[Trial]:
    trials = finished_trials(storage)
    if trials[: len(known)] != known:
        sys.exit("A finished trial was lost or changed.")
    study = open_study(None, storage, None)
    if study.database.optuna.get_n_trials(study.database.optuna.get_study_id_from_name(study.name)) != len(trials):
        sys.exit("A trial is running or has failed.")
    for row in qlsearch.front(storage=storage):
        qlsearch.export(bundle, trial=row["trial"], storage=storage)
    return trials


def watch(process: subprocess.Popen[bytes], storage: Path, seconds: float) -> list[Trial]:
    """The trials that a reader saw last."""
    end, seen = time.monotonic() + seconds, []
    while time.monotonic() < end:
        if process.poll() is not None:
            sys.exit(f"The search ended by itself, with status {process.returncode}.")
        seen = finished_trials(storage)
        time.sleep(max(0, min(0.5, end - time.monotonic())))
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    moments = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        storage, space, bundle = (Path(scratch, name) for name in ("qlsearch.db", "space.yaml", "bundle"))
        space.write_text(SPACE)
        command = [sys.executable, "-m", "qlsearch", "optimize", "--data", arguments.survey]
        command += ["--space", str(space), "--storage", str(storage), "--networks"]
        start = time.monotonic()
        subprocess.run([*command, "1"], check=True, capture_output=True)
        # Long enough, on any machine, for kills to land in every phase from starting up to recording.
        longest, known = 1.5 * (time.monotonic() - start), finished_trials(storage)
        for kill in range(1, arguments.kills + 1):
            seconds = moments.uniform(0, longest)
            with subprocess.Popen([*command, "1000"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                try:
                    seen = watch(process, storage, seconds)
                finally:
                    process.kill()
            known = check(storage, max(known, seen, key=len), bundle)
            front = f"all {len(qlsearch.front(storage=storage))} of the front exported"
            print(f"kill {kill:2} after {seconds:4.1f} s: {len(known)} trials kept, {front}", flush=True)

        # With no room for a new network, this run only finishes what the last kill left.
        subprocess.run([*command, "1"], check=True, capture_output=True)
        known, study = check(storage, known, bundle), open_study(None, storage, None)
        if any(attempt.state != "done" for attempt in read_attempts(study.database, study.problem)):
            sys.exit("A network was left unfinished.")
        print(f"Resumed to the end: {len(known)} trials, none lost and none running.")


if __name__ == "__main__":
    main()
