"""A phone in a folder, behind the stand-in adb. Its commands answer in Android's formats."""

import os
import shlex
import sys
from pathlib import Path

from qlsearch.devices.adb.binary import VARIABLE

STAND_IN = Path(__file__).parent / "stand_in"
SERIAL = "1A2B3C"
STARTED = "INFO: Log parameter values verbosely: [0]\n"
NEWER_OUTPUT = f"""{STARTED}\
INFO: count=9000 first=80 curr=4 min=3 max=80 avg=4.5 std=1 p5=3 median=4 p95=5

INFO: count=8000 first=4 curr=3 min=3 max=19 avg=3.25 std=0 p5=3 median=3 p95=4

INFO: [benchmark_litert_model.h:100] Inference (avg):      0.00 ms (8000 runs)
INFO: [benchmark_litert_model.h:126] Init footprint:       1.25 MB
INFO: [benchmark_litert_model.h:128] Overall footprint:    2.50 MB
"""


class Phone:
    def __init__(self, root, monkeypatch):
        self.root = root
        self.temporary = root / "data/local/tmp"
        self.temporary.mkdir(parents=True)
        self.lists(f"{SERIAL}\tdevice")
        self.has_properties()
        for core, khz in enumerate([1_800_000, 1_800_000, 2_400_000, 2_400_000, 3_000_000]):
            self.write(f"sys/devices/system/cpu/cpu{core}/cpufreq/cpuinfo_max_freq", f"{khz}\n")
        self.command("taskset", 'shift; exec "$@"')
        self.command("dumpsys", 'cat "$PHONE/$1"')
        self.command("cmd", "echo Unknown get option: current_now; exit 255")
        self.write("thermalservice", "IsStatusOverride: false\nThermal Status: 0\n")
        self.battery(usb="true")
        self.benchmark(f'exec {shlex.join([sys.executable, str(STAND_IN / "benchmark_model.py")])} "$@"')
        monkeypatch.setenv("PHONE", str(root))
        monkeypatch.setenv("PATH", str(STAND_IN), prepend=os.pathsep)
        monkeypatch.setenv(VARIABLE, str(root / "build/benchmark_model"))
        monkeypatch.delenv("ANDROID_SERIAL", raising=False)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def command(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def benchmark(self, script):
        self.write("build/benchmark_model", f"#!/bin/sh\n{script}\n")

    def answers(self, first=":", output=NEWER_OUTPUT):
        """A benchmark_model that runs the script `first`, then prints `output` without running the file."""
        self.benchmark(f"{first}\nprintf %s {shlex.quote(output)}")

    def lists(self, *lines):
        self.write("devices", "\n".join(lines))

    def has_properties(self, fingerprint="google/husky/husky:15/AP4A/1:user/release-keys", abi="arm64-v8a"):
        values = {
            "ro.build.fingerprint": fingerprint,
            "ro.build.version.release": "15",
            "ro.product.cpu.abi": abi,
            "ro.product.model": "Pixel 8 Pro",
            "ro.serialno": SERIAL,
            "ro.soc.model": "Tensor G3",
        }
        self.command("getprop", "\n".join(f"echo '[{name}]: [{value}]'" for name, value in values.items()))

    def battery(self, usb="false", note="", voltage=4000):
        lines = [
            note,
            "AC powered: false",
            f"USB powered: {usb}",
            "Max charging voltage: 5000000",
            f"voltage: {voltage}",
        ]
        self.write("battery", "\n  ".join(["Current Battery Service state:", *lines]))

    def calls(self, containing):
        return [line for line in (self.root / "calls").read_text().splitlines() if containing in line]
