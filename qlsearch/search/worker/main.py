"""The child's end of the pipe."""

import errno
import gc
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from qlsearch.errors import QlsearchError
from qlsearch.search.worker.client import JobError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def serve() -> None:
    with suppress(OSError):  # Linux then takes this process, and not the search, when memory runs out
        Path("/proc/self/oom_score_adj").write_text("1000")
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

    gc.freeze()  # Keras collects after each job, and would walk through all of TensorFlow's own objects
    threading.Thread(target=listen, daemon=True).start()
    reply = "ready"
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        name, arguments = requests.get()
        reply = _outcome(getattr(jobs, name), arguments)


def _outcome(job: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return job(*arguments)
    except (QlsearchError, OSError) as error:  # a full disk is no fault of the network's
        return JobError(str(error)) if type(error) is QlsearchError else error
    except Exception as error:
        for code in _NO_ROOM:  # TensorFlow has its own types for these
            if os.strerror(code) in str(error):
                return OSError(code, os.strerror(code))
        return JobError(f"{type(error).__name__}: {str(error).strip()[:300]}")


if __name__ == "__main__":
    serve()
