"""Runs TensorFlow's work in a child process.

The child can be killed at a deadline or on Ctrl-C, takes only itself down when memory runs out, keeps TensorFlow's
logs off the terminal, and is replaced now and then because Keras never gives all its memory back.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self

from qlsearch.errors import QlsearchError

JOBS_PER_PROCESS = 40
TENSORFLOW_ENVIRONMENT = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # several workers may share a GPU
    "TF_ENABLE_ONEDNN_OPTS": "1",  # off by default without AVX-512, though its convolutions are faster there too
    # glibc would hand each large activation back to the kernel, and fault it in again on the next step.
    "MALLOC_MMAP_THRESHOLD_": str(64 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_ARENA_MAX": "2",
    "OPENBLAS_NUM_THREADS": "1",  # numpy's idle threads would spin on TensorFlow's cores
}


class JobError(QlsearchError):
    """One network could not be built. The search goes on."""


class OutOfTimeError(QlsearchError):
    pass


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._jobs_done, self._is_ready = 0, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Calling this early lets TensorFlow load while the caller does other work."""
        if self._process is None:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "qlsearch.search.worker.main"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=TENSORFLOW_ENVIRONMENT | dict(os.environ),
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )

    def call(self, job: str, *arguments: Any, deadline: float = float("inf")) -> Any:
        """Runs a function of `jobs`. `deadline` is on the monotonic clock."""
        if self._process and self._process.poll() is not None:  # it died idle, which is not this job's fault
            self.stop()
        self.start()
        with ThreadPoolExecutor(1) as messenger:
            try:
                reply = messenger.submit(self._exchange, self._process, pickle.dumps((job, arguments)))
                result = reply.result(None if deadline == float("inf") else max(0, deadline - time.monotonic()))
            except EOFError, BrokenPipeError, pickle.UnpicklingError:
                was_ready, cause = self._is_ready, self._cause_of_death()
                # A JobError would mark the network as failed for good.
                raise (JobError(cause) if was_ready else QlsearchError(f"TensorFlow did not start. {cause}")) from None
            except TimeoutError:
                self.stop()
                raise OutOfTimeError("The time ran out.") from None
            except BaseException:
                self.stop()
                raise
        self._jobs_done += 1
        if self._jobs_done >= JOBS_PER_PROCESS:
            self.stop()
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:  # closes the pipes and waits
                self._log.close()
        self._process, self._jobs_done, self._is_ready = None, 0, False

    def _exchange(self, process: subprocess.Popen[bytes] | None, request: bytes) -> Any:
        assert process and process.stdin and process.stdout
        if not self._is_ready:
            pickle.load(process.stdout)
            self._is_ready = process is self._process
        process.stdin.write(request)
        process.stdin.flush()
        return pickle.load(process.stdout)

    def _cause_of_death(self) -> str:
        assert self._process
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        self.stop()
        if status == -9:
            return "The training process was killed, most likely for lack of memory."
        return f"The training process ended with status {status}. {' '.join(last_words)}"
