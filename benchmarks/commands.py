"""How long the commands take that need no training, on a finished study of a survey.

python -m benchmarks commands STORAGE SURVEY.csv [--test FILE] [--seed N]     as the study was given them
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import spread

SCANS = 100_000


def _seconds(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("qlsearch"), *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - start


def main(storage: Path, survey: Path, test: Path | None, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bundle, scans, answers = (Path(scratch, name) for name in ("bundle", "scans.csv", "answers.csv"))
        pd.read_csv(survey).sample(SCANS, replace=True, random_state=0).to_csv(scans, index=False)
        commands = {
            "--help": ["--help"],
            "optimize --help": ["optimize", "--help"],
            "front": ["front", "--storage", storage],
            "export": ["export", "--storage", storage, "--out", bundle],
            f"predict, {SCANS:,} scans": ["predict", bundle, scans, "--out", answers],
        }
        for name, words in commands.items():
            _seconds(*words)
            print(f"{name:26}{spread(np.array([_seconds(*words) for _ in range(3)]), 's')}")
        shutil.copytree(storage.parent, copy := Path(scratch, "studies"))  # each budget makes a study
        again = ["optimize", "--data", survey, *(["--test", test] if test else []), "--seed", seed]
        again += ["--storage", copy / storage.name, "--networks", 0, "--budget"]
        print(f"{'a new budget':26}{spread(np.array([_seconds(*again, b) for b in ('20us', '50us', '1ms')]), 's')}")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("storage", type=Path)
    parser.add_argument("survey", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--seed", type=int, default=0)
