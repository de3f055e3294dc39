"""The flags and the output of benchmark_model.

LiteRT has two programs of that name, in tflite/tools/benchmark and in litert/tools. Both run the loop of
tflite/tools/benchmark/benchmark_model.cc, whose flags and line of statistics are used here, so either will do.
"""

import re
from typing import NamedTuple

from qlsearch.devices.protocol import DeviceOptions
from qlsearch.errors import DeviceError

# Without full delegation, a file that the GPU rejects would silently be timed on the CPU.
ACCELERATOR_FLAGS = {"cpu": [], "gpu": ["--use_gpu=true", "--use_cpu=false", "--require_full_delegation=true"]}
_NEWER_ONLY = {"--use_cpu=false"}
WARM_UP_SECONDS = 0.2  # long enough for the governor to raise the clock

# In microseconds. The newer program's summary rounds to 10 us, which is more than a small model takes.
_STATISTICS = re.compile(r"\bcount=\d+ (?:first=.* avg=|curr=)([\d.]+(?:e\+\d+)?)")
_FOOTPRINT = re.compile(r"(?:Overall footprint:\s*| overall=)([\d.]+)")
_UNCONSUMED = re.compile(r"Unconsumed cmdline flags: (.*)")


class Result(NamedTuple):
    ms: float  # the mean of one prediction
    memory: int | None  # how many bytes the process's peak grew by


def flags(graph: str, options: DeviceOptions, seconds: float) -> list[str]:
    return [
        f"--graph={graph}",
        f"--num_threads={options.threads}",
        "--warmup_runs=1",
        f"--warmup_min_secs={WARM_UP_SECONDS}",
        "--num_runs=3",
        f"--min_secs={seconds}",
        *ACCELERATOR_FLAGS[options.accelerator],
    ]


def has_started(output: str) -> bool:
    """It logs its parameters before it opens the file. A failure before that is not the file's fault."""
    return "Log parameter values verbosely" in output


def read_result(output: str) -> Result:
    if ignored := set(" ".join(_UNCONSUMED.findall(output)).split()) - _NEWER_ONLY:  # it only warns, and runs on
        raise DeviceError(f"This benchmark_model ignores {' '.join(sorted(ignored))}. Use another build of it.")
    means = _STATISTICS.findall(output)
    if len(means) != 2:  # the warm-up's, then the real one
        raise DeviceError(
            f"Can't find the times in benchmark_model's output. Use another build of it.\n{output[-800:]}"
        )
    footprint = _FOOTPRINT.search(output)
    memory = round(float(footprint[1]) * 2**20) if footprint else 0
    return Result(max(float(means[1]), 0.1) / 1000, memory or None)  # its clock ticks once a microsecond
