"""Runs and times a LiteRT file."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter

Feed = Mapping[str, np.ndarray]  # a value for each input


class Runner:
    """A LiteRT file, with its tensors by name."""

    def __init__(self, model: bytes, threads: int = 1) -> None:
        self.interpreter = Interpreter(model_content=model, num_threads=threads)
        self.interpreter.allocate_tensors()
        self.invoke = self.interpreter.invoke
        self.input_shape = tuple(self.interpreter.get_input_details()[0]["shape"])
        # LiteRT refuses to run while a view of its memory is alive, so these are functions that give one.
        self.inputs = {d["name"]: self.interpreter.tensor(d["index"]) for d in self.interpreter.get_input_details()}
        self.outputs = {d["name"]: self.interpreter.tensor(d["index"]) for d in self.interpreter.get_output_details()}

    def feed(self, values: Feed) -> None:
        for name, value in values.items():
            self.inputs[name]()[...] = value

    def run_rows(self, rows: np.ndarray, controls: Feed | None = None) -> dict[str, np.ndarray]:
        """The outputs for each row in turn."""
        self.feed(controls or {})
        views = self.outputs
        results = {name: np.empty((len(rows), *view().shape[1:]), view().dtype) for name, view in views.items()}
        copies = [(results[name], view) for name, view in views.items()]
        slot, invoke = self.inputs["input"], self.invoke
        for number, row in enumerate(rows):
            slot()[0] = row
            invoke()
            for result, view in copies:
                result[number] = view()[0]
        return results

    def time(self, feeds: Sequence[Feed], rounds: int = 21) -> list[list[float]]:
        """Milliseconds an `invoke()` for each feed, once a round. Feeds take turns, so that drift hits them alike."""
        repeats = []
        for feed in feeds:
            self.feed(feed)
            self.invoke()  # the first run packs weights and faults pages in
            repeats.append(max(1, int(0.5 / self._milliseconds(2))))  # short blocks, so that few are interrupted
        times: list[list[float]] = [[] for _ in feeds]
        for _ in range(rounds):
            for feed, repeat, taken in zip(feeds, repeats, times, strict=True):
                self.feed(feed)
                if len(feeds) > 1:
                    self.invoke()  # brings this path's weights back into the cache
                taken.append(self._milliseconds(repeat))
        return times

    def _milliseconds(self, repeat: int) -> float:
        invoke, start = self.invoke, time.perf_counter()
        for _ in range(repeat):
            invoke()
        return (time.perf_counter() - start) * 1000 / repeat
