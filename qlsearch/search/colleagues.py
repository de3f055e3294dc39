"""Further local workers: each runs the same search in a process of its own."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.errors import QlsearchError
from qlsearch.search.database import Database
from qlsearch.search.loop import Limits, Search
from qlsearch.search.store import Store
from qlsearch.search.study import Study
from qlsearch.search.worker.client import Worker


@dataclass(frozen=True)
class Orders:
    storage: str  # may hold a password, so it goes through a pipe and not the command line
    store: Store
    study: str
    device: str
    options: DeviceOptions
    limits: Limits


@contextmanager
def colleagues(count: int, orders: Orders) -> Iterator[None]:
    """They end with the block. A colleague that fails leaves its work to the others."""
    with ExitStack() as stack:
        for _ in range(count):
            command = [sys.executable, "-P", "-m", __name__]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
            stack.callback(process.kill)
            assert process.stdin
            with suppress(BrokenPipeError):
                pickle.dump(orders, process.stdin)
                process.stdin.flush()
        yield


def _serve() -> None:
    orders: Orders = pickle.load(sys.stdin.buffer)

    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        with closing(connect(orders.device, orders.options)) as device, Worker() as worker:
            study = Study(Database(orders.storage, create=False), orders.store, orders.study)
            Search(study, device, worker, orders.limits, lambda _: None).run()
    except QlsearchError as error:
        sys.exit(f"A worker stopped: {error}")


if __name__ == "__main__":
    _serve()
