"""Runs a file over many rows, on every core where that pays."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from qlsearch.bundle.builder import ModelBuilder
from qlsearch.runtime.runner import Feed, Runner

_SAMPLE_ROWS = 8
_SLOW_ROW_SECONDS = 1e-4  # below this, threads spend their time waiting for each other's hold on Python
_COPIES_BYTES = 400_000_000  # each thread loads the model anew


def run_rows(
    model: bytes, rows: np.ndarray, controls: Feed | None = None, skip: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    announce_quietly()
    runner = Runner(model)
    runner.run_rows(rows[:1], controls)
    start = time.perf_counter()
    runner.run_rows(rows[:_SAMPLE_ROWS], controls)
    threads = min(os.cpu_count() or 1, 8, len(rows) // 64, _COPIES_BYTES // len(model))
    if threads < 2 or time.perf_counter() - start < _SAMPLE_ROWS * _SLOW_ROW_SECONDS:
        return runner.run_rows(rows, controls, skip)
    runners = [runner, *(Runner(model) for _ in range(threads - 1))]
    with ThreadPoolExecutor(threads) as pool:
        parts: list[dict[str, np.ndarray]] = []
        for block in np.array_split(rows, max(1, len(rows) // (threads * 64))):  # in blocks, so that Ctrl-C is heard
            parts += pool.map(
                lambda own, some: own.run_rows(some, controls, skip), runners, np.array_split(block, threads)
            )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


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
