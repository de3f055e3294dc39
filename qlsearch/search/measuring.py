"""Links networks and measures the files on the device, once each."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import to_json

from qlsearch.bundle.link import uncertainty_model
from qlsearch.bundle.running import announce_quietly
from qlsearch.bundle.tree import Router, level_count, paths_of
from qlsearch.devices.protocol import Device
from qlsearch.devices.timing import Forced, Timing, level_costs, measure
from qlsearch.policy.policy import Method, Policy
from qlsearch.runtime.points import controls, forcing, timing_input
from qlsearch.runtime.runner import Feed
from qlsearch.search.blueprint import Network
from qlsearch.search.database import MEASUREMENTS, Database
from qlsearch.search.problem import Setting
from qlsearch.search.trial import file_thresholds
from qlsearch.values import digest

Take = Callable[[bytes, list[Feed]], Any]

_CLEARLY_FASTER = 0.92


def linked(setting: Setting, network: Network, method: Method) -> bytes:
    """The file that ships."""
    return setting.linker.link(network.final_tree, method, setting.store.targets(network.targets))


def open_paths(network: Network, policy: Policy) -> dict[int, Forced]:
    """What forces each path that the policy leaves open."""
    thresholds = file_thresholds(network, policy)
    return {
        index: forcing(asdict(path), thresholds)
        for index, path in enumerate(paths_of(network.tree))
        if path.exit is None or thresholds[path.exit] >= 0
    }


def feeds_for(setting: Setting, network: Network, forced: Sequence[Forced]) -> list[Feed]:
    values = {"input": timing_input(setting.data.input_shape, setting.data.is_survey)}
    return [values | controls({"contexts": isinstance(network.tree, Router)}, *each) for each in forced]


class Meter:
    def __init__(self, setting: Setting, database: Database, device: Device) -> None:
        self.setting, self.database, self.device = setting, database, device
        self._last_linked = "", b""

    def paths(self, network: Network, policy: Policy) -> dict[int, Timing]:
        forced = open_paths(network, policy)
        return dict(zip(forced, self._times(network, policy.method, list(forced.values())), strict=True))

    def paths_key(self, network: Network, policy: Policy) -> str:
        """Equal for the policies that share their timings."""
        return self._key("time", network, policy.method, list(open_paths(network, policy).values()))["key"]

    def proves_faster(self, network: Network, policy: Policy) -> bool:
        """Times the paths again. If that is clearly faster on any of them, each keeps its faster timing."""
        forced, method = list(open_paths(network, policy).values()), policy.method
        again = self._taken(network, method, forced, partial(measure, self.device))
        pairs = list(zip(self._times(network, method, forced), again, strict=True))
        if all(new.ms > _CLEARLY_FASTER * old.ms for old, new in pairs):
            return False
        record = to_json([min(pair, key=lambda timing: timing.ms) for pair in pairs]).decode()
        key = self._key("time", network, method, forced)
        self.database.change(MEASUREMENTS.update().filter_by(**key).values(record=record))
        return True

    def costs(self, network: Network, method: Method) -> tuple[np.ndarray, np.ndarray]:
        return level_costs([asdict(path) for path in paths_of(network.tree)], partial(self._times, network, method))

    def size(self, network: Network, method: Method) -> int:
        return int(self._cached("size", network, method, (), lambda model, _: len(model)))

    def zipped_size(self, network: Network, method: Method) -> int:
        return int(self._cached("zipped", network, method, (), lambda model, _: len(zlib.compress(model))))

    def peak_memory(self, network: Network, policy: Policy) -> int | None:
        forced = list(open_paths(network, policy).values())
        return self._cached("memory", network, policy.method, forced, self.device.peak_memory)

    def energy(self, network: Network, policy: Policy, shares: Sequence[float]) -> float | None:
        forced = open_paths(network, policy)
        found = self._cached("energy", network, policy.method, list(forced.values()), self.device.energy)
        return found and sum(shares[path] * energy for path, energy in zip(forced, found, strict=True))

    def uncertainty_ms(self, targets: str, method: Method) -> float:
        """Too little to be worth a trip to another device."""
        if not self.device.is_local:
            return 0.0
        count = len(self.setting.store.targets(targets).classes)
        feed = {"input": np.random.default_rng(0).dirichlet(np.ones(count), 1).astype(np.float32)}
        key = {"device": self.device.identity, "key": digest("uncertainty", count, method)}
        return float(self._stored(key, lambda: measure(self.device, uncertainty_model(count, method), [feed])[0].ms))

    def _times(self, network: Network, method: Method, forced: Sequence[Forced]) -> list[Timing]:
        found = self._cached("time", network, method, forced, partial(measure, self.device))
        return [Timing.model_validate(timing) for timing in found]

    def _cached(self, what: str, network: Network, method: Method, forced: Sequence[Forced], take: Take) -> Any:
        key = self._key(what, network, method, forced)
        return self._stored(key, partial(self._taken, network, method, forced, take))

    def _stored(self, key: dict[str, str], take: Callable[[], Any]) -> Any:
        while not (rows := self.database.rows(MEASUREMENTS, **key)):
            self.database.insert(MEASUREMENTS, record=to_json(take()).decode(), **key)
        return json.loads(rows[0].record)

    def _key(self, what: str, network: Network, method: Method, forced: Sequence[Forced]) -> dict[str, str]:
        return {"device": self.device.identity, "key": digest(what, _file_key(network, method), forced)}

    def _taken(self, network: Network, method: Method, forced: Sequence[Forced], take: Take) -> Any:
        announce_quietly()
        if self._last_linked[0] != (file := _file_key(network, method)):
            self._last_linked = file, linked(self.setting, network, method)
        return take(self._last_linked[1], feeds_for(self.setting, network, forced))


def _file_key(network: Network, method: Method) -> str:
    return digest(network.final_tree, network.targets, method if level_count(network.tree) else None)
