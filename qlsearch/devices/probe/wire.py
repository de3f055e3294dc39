"""How requests reach a probe and replies come back. Only JSON and plain arrays travel, never a pickle."""

import io
import json
from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np

from qlsearch.runtime.runner import Feed

# For `python -c`: the first frame is the probe's own source. One line without quotes, which any login shell passes on.
LAUNCH = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "source = sys.stdin.buffer.read(int(sys.stdin.buffer.readline())); exec(source); serve(source)"
)
REPLY_MARK = b"qlsearch-reply:"  # a board's login scripts may print to the same stream


def frame(content: bytes) -> bytes:
    return b"%d\n%b" % (len(content), content)


def pack_request(call: str, model: bytes = b"", feeds: Sequence[Feed] = (), threads: int = 1) -> bytes:
    """An empty model stands for that of the previous request."""
    header = {"call": call, "threads": threads, "feeds": [list(feed) for feed in feeds]}
    arrays = io.BytesIO()
    for feed in feeds:
        for value in feed.values():
            np.save(arrays, value, allow_pickle=False)
    return b"".join(map(frame, (json.dumps(header).encode(), arrays.getvalue(), model)))


def read_request(stream: IO[bytes]) -> tuple[str, bytes, list[Feed], int]:
    """Raises EOFError once the other side has gone."""
    header, arrays, model = json.loads(_read_frame(stream)), io.BytesIO(_read_frame(stream)), _read_frame(stream)
    feeds: list[Feed] = [{name: np.load(arrays, allow_pickle=False) for name in names} for names in header["feeds"]]
    return header["call"], model, feeds, header["threads"]


def pack_reply(reply: dict[str, Any]) -> bytes:
    return REPLY_MARK + json.dumps(reply).encode() + b"\n"


def read_reply(lines: Iterable[bytes]) -> dict[str, Any]:
    """Holds a `result` or an `error`. Raises EOFError if the lines end first."""
    for line in lines:
        if REPLY_MARK in line and line.endswith(b"\n"):
            return dict(json.loads(line.partition(REPLY_MARK)[2]))
    raise EOFError


def _read_frame(stream: IO[bytes]) -> bytes:
    size = stream.readline()
    if not size or len(content := stream.read(int(size))) < int(size):
        raise EOFError
    return content
