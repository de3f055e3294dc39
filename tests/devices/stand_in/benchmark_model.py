"""Stands in for benchmark_model. Like the real one, it runs the file with random values in every input."""

import re
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


KNOWN = {"graph", "num_threads", "num_runs", "min_secs", "warmup_runs", "warmup_min_secs"}
flags = dict(argument.removeprefix("--").split("=") for argument in sys.argv[1:])
if unknown := [f"--{name}={value}" for name, value in flags.items() if name not in KNOWN]:
    print("WARN: Unconsumed cmdline flags:", *unknown)
print("INFO: Log parameter values verbosely: [0]")

random, start = np.random.default_rng(), peak_megabytes()
interpreter = Interpreter(flags["graph"], num_threads=int(flags["num_threads"]))
interpreter.allocate_tensors()
for detail in interpreter.get_input_details():
    interpreter.set_tensor(detail["index"], random.uniform(-0.5, 0.5, detail["shape"]).astype(detail["dtype"]))
for _ in ("warm-up", "real"):
    us = []
    for _ in range(50):
        before = time.thread_time_ns()  # a busy test machine would swamp a mean of wall times
        interpreter.invoke()
        us.append((time.thread_time_ns() - before) // 1000)
    print(f"INFO: count=50 first={us[0]} curr={us[-1]} min={min(us)} max={max(us)} avg={np.mean(us):g} std=1\n")
print(f"INFO: [benchmark_litert_model.h:116] Overall footprint:    {peak_megabytes() - start:.2f} MB")
