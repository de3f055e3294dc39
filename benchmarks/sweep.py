"""How many policies the threshold sweep scores in a second, and how it grows with the exits.

python -m benchmarks sweep
"""

import argparse
import math
import time
import tracemalloc

import numpy as np

from qlsearch.policy.sweep import EXACT_GATES, GRID_STEPS, Cascade, sweep, threshold_grid


def main(rows: int) -> None:
    random = np.random.default_rng(0)
    for gates in (2, 4, 6, 8):
        doubts = random.beta(1, 2, (rows, gates)).astype(np.float32)
        errors = (random.random((rows, gates + 1)) < np.column_stack([doubts, np.full(rows, 0.1)])).astype(float)
        cascade = Cascade(doubts, errors, np.arange(1.0, gates + 2)[None], np.full((1, gates), 0.1))
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            sweep(cascade)
            seconds.append(time.perf_counter() - start)
        tracemalloc.start()
        sweep(cascade)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        policies = math.prod(len(threshold_grid(column, (0, 1), GRID_STEPS)) + 1 for column in doubts.T) - 1
        rate = f"{policies:,} policies, {policies / np.median(seconds) / 1e6:.1f} million a second"
        cost = f"{np.median(seconds):.3f} s, {peak / 1e6:.0f} MB"
        print(f"{gates} exits: {cost}; {rate if gates <= EXACT_GATES else 'greedy'}")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=4000)
