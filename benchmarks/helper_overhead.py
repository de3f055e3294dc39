"""What the Python helper adds to a bare `invoke()`, for a scan that hears 30 APs.

python benchmarks/helper_overhead.py SURVEY_BUNDLE
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from qlsearch.runtime.model import Model

HEARD, SCANS, REPEATS = 30, 300, 50


def _microseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    for _ in range(REPEATS):
        call()
    return (time.perf_counter() - start) * 1e6 / REPEATS


def measure(model: Model) -> dict[str, np.ndarray]:
    """Microseconds for each scan. The two calls take turns, so that drift hits them alike."""
    random, readings = np.random.default_rng(0), []
    for _ in range(SCANS):
        names = random.choice(model.manifest["features"], HEARD, replace=False)
        predict = partial(model.predict_scan, {str(name).upper(): int(random.integers(-90, -35)) for name in names})
        predict()  # leaves this scan in the input tensor, so the bare call takes the same path
        readings.append((_microseconds(model.runner.invoke), _microseconds(predict)))
    bare, whole = np.transpose(readings)
    return {"invoke()": bare, "predict_scan()": whole, "overhead": whole - bare}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    model = Model(parser.parse_args().bundle)
    known = len(model.manifest["features"] or ())
    if known < HEARD:
        parser.error(f"This needs a survey's bundle with at least {HEARD} APs, and that one has {known}.")
    print(f"Microseconds a scan, over {SCANS} scans with {HEARD} of {known} APs heard")
    print(f"{'':16}{'median':>10}{'25%':>10}{'75%':>10}")
    for name, times in measure(model).items():
        print(f"{name:16}" + "".join(f"{value:10.1f}" for value in np.percentile(times, [50, 25, 75])))


if __name__ == "__main__":
    main()
