"""Each comparison with a peer, one after another. The searches alone take 6 hours, or 12 minutes with --quick.

python -m benchmarks everything DATA_FOLDER [--quick]
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.sites import site_options

WORK = Path("benchmarks/work")


def runs(folder: Path, quick: bool) -> Iterator[list[object]]:
    seeds, survey = 1 if quick else 3, site_options("uji", folder)
    for data in ("uji", "fashion-mnist"):
        yield ["race", data, folder, "--seeds", seeds, *(["--time", "1m", "--plain-time", "2m"] if quick else [])]
    for seed in range(seeds):
        own = ["--seed", seed, "--storage", WORK / ("quick" if quick else "full") / "qlsearch.db"]
        yield ["survey", survey["data"], survey["test"], "--time", "2m" if quick else "20m", *own]
        yield ["commands", own[-1], survey["data"], "--test", survey["test"], "--seed", seed]
        fashion = ["fashion", "fashion-mnist", "--max-drop", 0.005, "--time", "2m" if quick else "15m"]
        yield ["keras_model", *fashion, "--against-plain", *own]
        if not quick:
            yield ["keras_model", "resnet8", folder / "cifar/cifar10.npz", "--time", "20m", *own]


def main(folder: Path, quick: bool) -> None:
    needed = [*site_options("uji", folder).values(), *([] if quick else [folder / "cifar/cifar10.npz"])]
    if missing := [str(path) for path in needed if not path.exists()]:
        sys.exit(f"Missing: {', '.join(missing)}. See docs/benchmarks.md for the data.")
    for words in runs(folder, quick):
        print("\npython -m benchmarks", *words, flush=True)
        subprocess.run([sys.executable, "-m", "benchmarks", *map(str, words)], check=True)


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds uji/ and cifar/")
    parser.add_argument("--quick", action="store_true", help="one seed and short searches, which only show the trend")
