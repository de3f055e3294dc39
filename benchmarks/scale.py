"""Memory and training time on a survey many times UJIIndoorLoc's size, and memory over many networks. For Linux.

python benchmarks/scale.py trainingData.csv [--times 10] [--networks 100]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from qlsearch.search.attempts import read_attempts
from qlsearch.search.study import Study
from qlsearch.verbs.opening import open_study

NOT_HEARD = 100  # as UJIIndoorLoc writes it
GB = 1e9
PLAIN = {"exits": {"count": 0, "scouts": 0}, "compression": {"precisions": "int8"}}


def write_copies(table: pd.DataFrame, times: int, path: Path) -> None:
    """Each copy is another walk: other readings, at other points, on another day."""
    random, aps = np.random.default_rng(0), table.filter(like="WAP")
    for copy in range(times):
        jittered = np.clip(aps + random.integers(-3, 4, aps.shape), -104, -1).where(aps != NOT_HEARD, NOT_HEARD)
        rest = table.drop(columns=aps.columns)
        rest[["LONGITUDE", "LATITUDE"]] += random.uniform(-1, 1, 2)
        rest["TIMESTAMP"] += copy * 86_400
        pd.concat([jittered, rest], axis=1).to_csv(path, index=False, header=not copy, mode="a")


def memory_of(root: int) -> int:
    """The resident bytes of a process and its children. Pages that they share count once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            parent = (process / "stat").read_text().rpartition(")")[2].split()[1]
            if str(root) in (process.name, parent):
                lines = (process / "smaps_rollup").read_text().splitlines()
                total += sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return total


def search(data: Path, space: dict[str, Any], networks: int) -> tuple[Study, dict[int, int]]:
    """The study, and the peak memory of all its processes by the number of networks begun."""
    folder = Path(tempfile.mkdtemp(dir=data.parent))
    (folder / "space.yaml").write_text(yaml.safe_dump(PLAIN | space))
    command = [sys.executable, "-m", "qlsearch", "optimize", "--data", str(data), "--space", "space.yaml"]
    peaks: dict[int, int] = defaultdict(int)
    log = folder / "log"
    with (
        log.open("w") as said,
        subprocess.Popen([*command, "--networks", str(networks)], cwd=folder, stdout=said, stderr=said) as process,
    ):
        while process.poll() is None:
            begun = log.read_text().count(" training dense")  # a line of progress for each
            peaks[begun] = max(peaks[begun], memory_of(process.pid))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(log.read_text())
    return open_study(None, folder / "studies" / "qlsearch.db", None), peaks


def one_network(data: Path, examples: int) -> tuple[float, int]:
    """The seconds that building it took, and the search's peak memory."""
    training = {"examples": examples, "most_flops": 1e18, "augmentation": "scans"}
    study, peaks = search(data, {"backbones": {"dense": {"width": 128, "depth": 1}}, "training": training}, 1)
    (attempt,) = read_attempts(study.database, study.problem)
    return attempt.seconds, max(peaks.values())


def large_survey(table: pd.DataFrame, times: int, epochs: int, folder: Path) -> None:
    """An epoch includes its share of the refit. Starting up and converting cancel between a short and a long run."""
    seconds = {}
    for size in (1, times):
        write_copies(table, size, data := folder / f"{size}x.csv")
        rows = size * len(table)
        (short, _), (long, peak) = (one_network(data, count * rows) for count in (1, 1 + epochs))
        seconds[size] = (long - short) / epochs
        print(
            f"{size:2}x, {rows:,} rows: peak {peak / GB:.2f} GB, "
            f"{seconds[size]:.2f} s an epoch ({seconds[size] / seconds[1]:.1f}x)",
            flush=True,
        )


def many_networks(table: pd.DataFrame, networks: int, folder: Path) -> None:
    write_copies(table.sample(min(len(table), 2000), random_state=0), 1, data := folder / "small.csv")
    space = {
        "backbones": {"dense": {"width": list(range(4, 4 + networks)), "depth": [1, 2]}},
        "training": {"examples": 2048, "rounds": 1},
        "localization": {"places": 64},
    }
    _, peaks = search(data, space, networks)
    for part in np.array_split(sorted(peaks.keys() - {0}), min(5, networks)):
        print(f"networks {part[0]:3} to {part[-1]:3}: peak {max(peaks[begun] for begun in part) / GB:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uji", help="UJIIndoorLoc's trainingData.csv, which may be gzipped")
    parser.add_argument("--times", type=int, default=10, help="0 skips the large survey")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--networks", type=int, default=100, help="0 skips the many networks")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.uji)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.times > 1:
            large_survey(table, arguments.times, arguments.epochs, Path(scratch))
        if arguments.networks > 1:
            many_networks(table, arguments.networks, Path(scratch))


if __name__ == "__main__":
    main()
