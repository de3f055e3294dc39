"""Made-up data and tiny spaces, for searches that take seconds."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import qlsearch
from qlsearch.verbs.opening import open_study
from qlsearch.verbs.summary import Summary

SURVEY_SPACE = {
    "backbones": {"dense": {"width": [48, 4, 16]}},
    "exits": {"count": 0},
    "compression": {"precisions": ["int8", "float32"]},
    "training": {"examples": 30_000, "learning_rate": 0.015, "augmentation": "scans"},
}
IMAGE_SPACE = {
    "backbones": {"cnn": {"width": 24, "stride": 1, "stages": 2, "layers": 2}},
    "exits": {"fixed": [{"after": 1, "grid": 2}, {"after": 3, "grid": 2}]},
    "compression": {"precisions": "int8"},
    "training": {"examples": 8_000},
}
SHAPES = ("bar", "pole", "=box", "dot")


def write_space(path, space):
    path.write_text(yaml.safe_dump(space))
    return str(path)


def survey_table(seed, scans=4):
    """Two floors of 10 x 8 points, 3 m apart, far from the origin as UTM coordinates are."""
    points = np.array([(x, y, floor) for floor in range(2) for x in range(0, 30, 3) for y in range(0, 24, 3)])
    aps = np.random.default_rng(7).uniform((0, 0, 0), (30, 24, 2), (24, 3))
    x, y, floor = np.repeat(points, scans, axis=0).T
    loss = 30 * np.log10(2 + np.hypot(x[:, None] - aps[:, 0], y[:, None] - aps[:, 1]))
    dbm = np.rint(-35 - loss - 15 * (floor[:, None] != aps[:, 2].astype(int)))
    dbm += np.random.default_rng(seed).integers(-3, 4, dbm.shape)
    signals = {f"0a:00:00:00:00:{ap:02x}": np.where(dbm[:, ap] < -90, 100, dbm[:, ap]).astype(int) for ap in range(24)}
    rooms = [f"room {a // 15}{b // 12}{c}" for a, b, c in zip(x, y, floor, strict=True)]
    return pd.DataFrame(signals | {"x": x + 500_000.25, "y": y + 4_800_000.25, "floor": floor, "room": rooms})


def write_survey(path, seed, scans=4):
    survey_table(seed, scans).to_csv(path, index=False)
    return str(path)


def shape_images(count, seed):
    """Four shapes in noise, some bold and some faint, so that an early exit can answer only part of them."""
    random = np.random.default_rng(seed)
    labels, pixels = np.arange(count) % 4, random.normal(60, 20, (count, 16, 16, 1))
    for image, label in zip(pixels, labels, strict=True):
        height, width = ((2, 8), (8, 2), (5, 5), (2, 2))[label]
        top, left = random.integers(0, 17 - height), random.integers(0, 17 - width)
        image[top : top + height, left : left + width] += random.uniform(35, 160)
    return pixels.clip(0, 255).astype(np.uint8), labels


def write_images(path):
    (x_train, y_train), (x_test, y_test) = shape_images(3000, 0), shape_images(1600, 1)
    np.savez(path, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test, class_names=SHAPES)
    return str(path)


def cli(*words, cwd=None, status=0, python=()):
    command = [sys.executable, *python, "-m", "qlsearch", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
    assert done.returncode == status, done.stderr
    return done


def flags(arguments):
    return [word for name, value in arguments.items() for word in (f"--{name.replace('_', '-')}", str(value))]


@dataclass(frozen=True)
class Searched:
    folder: Path
    arguments: dict
    summary: Summary

    @classmethod
    def by(cls, folder, arguments):
        return cls(folder, arguments, qlsearch.optimize(**arguments, storage=folder / "studies" / "qlsearch.db"))

    @property
    def storage(self):
        return self.folder / "studies" / "qlsearch.db"

    @property
    def where(self):
        return {"storage": self.storage, "study": self.summary.study}

    def study(self):
        return open_study(self.summary.study, self.storage, None)

    def again(self, **changes):
        return qlsearch.optimize(**self.arguments | changes, storage=self.storage)

    def copied(self, folder):
        """For tests that change the database."""
        shutil.copytree(self.storage.parent, folder / "studies")
        return replace(self, folder=folder)
