"""Artifacts on disk, each named by a hash of all that it depends on."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from qlsearch.data.dataset import Dataset, DataSummary
from qlsearch.data.targets import Targets
from qlsearch.errors import QlsearchError
from qlsearch.files import written_atomically
from qlsearch.graph.graph import Weights
from qlsearch.policy.outcomes import Arrays
from qlsearch.search.bucket import Bucket
from qlsearch.values import digest

SUFFIXES = {"weights": ".npz", "stages": ".tflite", "outputs": ".npz", "notes": ".json", "owners": ""}


class MissingArtifactError(QlsearchError):
    pass


class Store:
    """With a `bucket`, the folder is this machine's copy of it."""

    def __init__(self, root: Path, bucket: Bucket | None = None) -> None:
        self.root, self.bucket = root, bucket
        self.used: set[str] = set()  # every file asked for, relative to `root`: how unused ones are told apart
        self._shared: set[Path] = set()

    @classmethod
    def at(cls, place: str) -> Store:
        if not place.startswith("s3://"):
            return cls(Path(place).absolute())
        return cls(Path("studies", f"s3-{digest(place.rstrip('/'))[:8]}.artifacts").absolute(), Bucket(place))

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def decoded(self) -> Path:
        """The readers' own cache, which any later run can rebuild from the user's files."""
        return self.root / "decoded"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    def path(self, kind: str, key: str) -> Path:
        self.used.add(name := f"{kind}/{key}{SUFFIXES[kind]}")
        return self.root / name

    def has(self, kind: str, key: str) -> bool:
        return self._has(self.path(kind, key))

    def existing(self, kind: str, key: str) -> Path:
        return self._required(self.path(kind, key))

    def dataset(self, summary: DataSummary) -> Dataset:
        dataset = Dataset(summary, self.data / summary.key)
        for path in dataset.files:
            self._required(path)
        return dataset

    def share(self, *paths: Path) -> None:
        for path in paths:
            if self.bucket and path not in self._shared:
                self.bucket.upload(path, self._name(path))
                self._shared.add(path)

    def ensure(self, kind: str, key: str, write: Callable[[Path], object]) -> str:
        """Runs `write` unless some process already has. A file under its final name is always whole."""
        path = self.path(kind, key)
        if self._has(path):
            self.share(path)  # another machine may have freed it there
            return key
        # 256 shared locks, so that lock files don't pile up. `write` may take a lock of another kind only.
        with FileLock(self.locks / f"{kind}-{key[:2]}"):
            if not path.exists():
                with written_atomically(path) as partial:
                    write(partial)
                    # Training isn't exactly repeatable across machines, so all must keep the first one's result.
                    if self.bucket and not self.bucket.upload(partial, self._name(path)):
                        self.bucket.download(self._name(path), partial)
        return key

    def stage(self, key: str) -> bytes:
        return self.existing("stages", key).read_bytes()

    def arrays(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        self.ensure("outputs", key, lambda path: np.savez(path, allow_pickle=False, **compute()))
        with np.load(self.path("outputs", key)) as arrays:
            return dict(arrays)

    def ensure_weights(self, key: str, train: Callable[[], Weights]) -> str:
        def write(path: Path) -> None:
            flat = {f"{name}/{index}": array for name, arrays in train().items() for index, array in enumerate(arrays)}
            np.savez(path, allow_pickle=False, **flat)

        return self.ensure("weights", key, write)

    def weights(self, *keys: str | None) -> Weights:
        weights: Weights = {}
        for key in filter(None, keys):
            with np.load(self.existing("weights", key)) as flat:
                for name, array in flat.items():
                    weights.setdefault(name.rpartition("/")[0], []).append(array)
        return weights

    def note(self, key: str, write: Callable[[], str]) -> str:
        self.ensure("notes", key, lambda path: path.write_text(write(), "utf-8"))
        return self.path("notes", key).read_text("utf-8")

    def put_targets(self, targets: Targets) -> str:
        return self.ensure("notes", digest(targets), lambda path: path.write_text(targets.model_dump_json(), "utf-8"))

    def targets(self, key: str) -> Targets:
        return _targets_in(self.existing("notes", key))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _has(self, path: Path) -> bool:
        return path.exists() or bool(self.bucket and self.bucket.download(self._name(path), path))

    def _required(self, path: Path) -> Path:
        if not self._has(path):
            raise MissingArtifactError(
                f"{path} is missing. Move or copy a database together with its artifacts folder."
            )
        return path


@lru_cache(maxsize=64)
def _targets_in(path: Path) -> Targets:
    return Targets.model_validate_json(path.read_bytes())
