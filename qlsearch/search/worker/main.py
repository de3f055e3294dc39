"""The child's end of the pipe."""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

from qlsearch.errors import QlsearchError
from qlsearch.search.worker.client import JobError


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the converter prints
    requests: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:  # the parent is gone, even if by kill -9, so nobody wants the result
            os._exit(0)

    # Before the listener starts: unpickling imports modules too, and two importing threads can deadlock.
    from qlsearch.search.worker import jobs

    threading.Thread(target=listen, daemon=True).start()
    while True:
        name, arguments = requests.get()
        pickle.dump(_outcome(getattr(jobs, name), arguments), replies)
        replies.flush()


def _outcome(job: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return job(*arguments)
    except (QlsearchError, OSError) as error:  # a full disk is no fault of the network's
        return JobError(str(error)) if type(error) is QlsearchError else error
    except Exception as error:
        return JobError(f"{type(error).__name__}: {str(error).strip()[:300]}")


if __name__ == "__main__":
    serve()
