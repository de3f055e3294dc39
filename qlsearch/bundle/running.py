"""Runs a file over many rows, on every core where that pays."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from qlsearch.bundle.builder import ModelBuilder
from qlsearch.runtime.runner import Feed, Runner

_SAMPLE_ROWS = 8
_SLOW_ROW_SECONDS = 1e-4  # below this, threads spend their time waiting for each other's hold on Python
_COPIES_BYTES = 400_000_000  # each thread loads the model anew


class RowRunner:
    def __init__(self, model: bytes) -> None:
        announce_quietly()
        self.model, self.runners = model, [Runner(model)]

    def __call__(self, rows: np.ndarray, controls: Feed | None = None) -> dict[str, np.ndarray]:
        first = self.runners[0]
        first.run_rows(rows[:1], controls)
        start = time.perf_counter()
        first.run_rows(rows[:_SAMPLE_ROWS], controls)
        threads = min(os.cpu_count() or 1, 8, len(rows) // 64, _COPIES_BYTES // len(self.model))
        if threads < 2 or time.perf_counter() - start < _SAMPLE_ROWS * _SLOW_ROW_SECONDS:
            return first.run_rows(rows, controls)
        self.runners += [Runner(self.model) for _ in range(threads - len(self.runners))]
        parts: list[dict[str, np.ndarray]] = []
        with ThreadPoolExecutor(threads) as pool:
            for block in np.array_split(rows, len(rows) // (threads * 64)):  # in blocks, so that Ctrl-C is heard
                shares = np.array_split(block, threads)
                parts += pool.map(lambda runner, share: runner.run_rows(share, controls), self.runners, shares)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def run_rows(model: bytes, rows: np.ndarray, controls: Feed | None = None) -> dict[str, np.ndarray]:
    return RowRunner(model)(rows, controls)


@cache
def announce_quietly() -> None:
    """LiteRT writes a line about XNNPACK to standard error once a process, and has no switch for it."""
    builder = ModelBuilder()
    value = builder.main.tensor((1, 1))
    model = builder.finish({"input": value}, {"output": builder.main.op("ABS", value)})
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            Runner(model)
        finally:
            os.dup2(saved, 2)
            os.close(saved)
