"""The files that qlsearch keeps on a phone while it is connected."""

import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qlsearch.devices.adb.bridge import Bridge
from qlsearch.devices.bake import baked, baked_name
from qlsearch.errors import DeviceError
from qlsearch.runtime.runner import Feed

TEMPORARY = "/data/local/tmp"  # where adb's shell may both write and execute
PROGRAM = "benchmark_model"
MOST_BYTES = 2**30


class Folder:
    def __init__(self, bridge: Bridge) -> None:
        self.bridge = bridge
        self.path = f"{TEMPORARY}/qlsearch-{uuid.uuid4().hex}"
        self._sizes: dict[str, int] = {}

    def install(self, program: Path, *libraries: Path) -> None:
        # A run whose phone was unplugged couldn't clean up. A folder that has lain for a day is one of those.
        ours = "qlsearch-" + "[0-9a-f]" * 32
        self.bridge.run(f"find {TEMPORARY} -maxdepth 1 -name '{ours}' -mtime +0 -exec rm -rf {{}} +")
        self.bridge.check(f"mkdir -p {self.path}")
        self.bridge.push(program, f"{self.path}/{PROGRAM}")
        for library in libraries:
            self.bridge.push(library, f"{self.path}/{library.name}")
        self.bridge.check(f"chmod 755 {self.path}/{PROGRAM}")

    def hold(self, model: bytes, feeds: Sequence[Feed]) -> list[str]:
        """For each feed, the name of a file here with its path forced."""
        names = [baked_name(model, feed) for feed in feeds]
        if sum(self._sizes.values()) > MOST_BYTES:
            for name in self._sizes.keys() - names:
                self.bridge.check(f"rm -f {self.path}/{name}")
                del self._sizes[name]
        for name, feed in zip(names, feeds, strict=True):
            if name not in self._sizes:
                with tempfile.TemporaryDirectory() as scratch:
                    size = (Path(scratch) / name).write_bytes(baked(model, feed))
                    self.bridge.push(Path(scratch) / name, f"{self.path}/{name}")
                self._sizes[name] = size
        return names

    def remove(self) -> None:
        with suppress(DeviceError):
            self.bridge.run(f"rm -rf {self.path}", timeout_s=min(10, self.bridge.timeout_s))
