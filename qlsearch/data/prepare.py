"""From read samples to a stored, split dataset."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from qlsearch.data.dataset import Dataset, DataSummary, Target
from qlsearch.data.samples import NOT_HEARD, Samples
from qlsearch.data.split import copies_in, deal, find_groups
from qlsearch.data.targets import UNKNOWN, Targets, indices_of, truth_of, zones_in
from qlsearch.errors import InputError
from qlsearch.files import written_atomically
from qlsearch.values import digest

CALIBRATION_SHARE = 0.2
TEST_SHARE = 0.15
MOST_HELD_OUT_ROWS = 10_000  # a part: more would slow every evaluation and decide little
MOST_CLASSES = 20_000
FEWEST_GROUPS = 2  # in a part


def prepare(
    train: Samples,
    test: Samples | None,
    *,
    root: Path,
    name: str,
    seed: int,
    target: Target | None = None,
    train_was_seen: bool = False,
    simulated: bool = False,
) -> Dataset:
    """`train_was_seen` by the user's model: calibration then comes from `test`, or it would flatter that model."""
    notes = [*train.notes, *(f"Test data: {note}" for note in (test.notes if test else ()) if note not in train.notes)]
    sources = [usable(aimed_at(samples, target), notes) for samples in (train, test) if samples is not None]
    targets = _targets_of(sources[0])
    if len(sources) > 1 and (sources[1].positions if targets.origin else sources[1].labels) is None:
        raise InputError(
            f"The test data has no {'coordinates' if targets.origin else 'labels'}, so it can't be scored."
        )
    truths = [truth_of(samples, targets) for samples in sources]
    found = [find_groups(s, truth, targets.origin is not None) for s, truth in zip(sources, truths, strict=True)]
    groups, strata, unit = found[0]

    held = min(CALIBRATION_SHARE, MOST_HELD_OUT_ROWS / len(groups)) / 2
    if test is None:
        if train_was_seen:
            raise InputError(
                "Your model has probably seen this data, so scoring it there would overrate it. "
                "Give data that it has not seen: --test PATH, or x_test and y_test in the .npz."
            )
        tested = min(TEST_SHARE, MOST_HELD_OUT_ROWS / len(groups))
        parts = [deal(groups, strata, (1 - 2 * held - tested, held, held, tested), seed, keep_first=True)]
    elif train_was_seen:
        parts = [np.zeros(len(groups), int), 1 + deal(*found[1][:2], (0.25, 0.25, 0.5), seed, keep_first=False)]
    else:
        parts = [deal(groups, strata, (1 - 2 * held, held, held), seed, keep_first=True), np.full(len(truths[1]), 3)]
    if test is not None:
        _check_overlap(sources[0], sources[1], train_was_seen, notes)

    part_of = np.concatenate(parts)
    order = np.argsort(part_of, kind="stable")
    contexts = _context_names(sources[0])
    columns = {
        **{key: np.concatenate([getattr(truth, key) for truth in truths]) for key in ("labels", "positions", "zones")},
        "groups": np.concatenate([each[0] + index * len(part_of) for index, each in enumerate(found)]),
        "contexts": np.concatenate([_context_indices(samples, contexts) for samples in sources]),
    }
    columns = {key: column[order] for key, column in columns.items()}
    _check_sizes(part_of[order], columns["groups"], unit)

    sizes = np.bincount(part_of, minlength=4).tolist()
    content = hashlib.sha256()
    for array in (*(samples.inputs for samples in sources), order, *columns.values()):
        content.update(np.ascontiguousarray(array).data)
    # Every scan of a survey is precious, and a held-out point would be a hole in the map.
    is_refitted = train.features is not None and not train_was_seen
    means, deviations = _channel_statistics(sources[0], order[: sizes[0]])
    summary = DataSummary(
        key=digest(content.hexdigest(), train.inputs.shape, train.features, targets, contexts, sizes, is_refitted),
        name=name,
        simulated=simulated,
        input_shape=train.inputs.shape[1:],
        input_means=means,
        input_deviations=deviations,
        features=train.features,
        targets=targets,
        contexts=contexts,
        reading=train.reading,
        target=target,
        notes=tuple(notes),
        held_out=unit,
        part_sizes=tuple(sizes),
        final_rows=len(sources[0]) if is_refitted else sizes[0],
    )
    dataset = Dataset(summary, root / summary.key)
    inputs_file, truth_file = dataset.files
    if not (inputs_file.exists() and truth_file.exists()):
        _store_inputs(inputs_file, [samples.inputs for samples in sources], order)
        with written_atomically(truth_file) as partial:
            np.savez(partial, allow_pickle=False, **columns)
    return dataset


def aimed_at(samples: Samples, target: Target | None) -> Samples:
    """Keeps the truth that the user asked for: by default coordinates, else labels, else building and floor."""
    zones, zone_of = zones_in(samples)
    has = {"position": samples.positions is not None, "label": samples.labels is not None, "zone": bool(zones)}
    aim: str = target or str(next((name for name, is_there in has.items() if is_there), "label"))
    if not has[aim]:
        wanted = {"position": "coordinates", "label": "labels", "zone": "buildings or floors"}[aim]
        raise InputError(f"The data has no {wanted}. `qlsearch inspect DATA` shows how it was read.")
    if aim == "position":
        return samples
    labels = np.array([str(zone) for zone in zones])[zone_of] if aim == "zone" else samples.labels
    contexts = samples.buildings if samples.contexts is None else samples.contexts
    return dataclasses.replace(samples, labels=labels, contexts=contexts, positions=None, buildings=None, floors=None)


def usable(samples: Samples, notes: list[str]) -> Samples:
    """Without the rows that can't be scored: those that lack truth, and scans that hear nothing."""
    has_truth = samples.labels != "" if samples.positions is None else np.isfinite(samples.positions).all(axis=1)
    hears = samples.inputs.max(axis=1) > NOT_HEARD if samples.features else np.ones(len(samples), bool)
    for kept, reason in ((has_truth, "have no truth"), (hears, "hear no known AP")):
        if not np.all(kept):
            notes.append(f"Left out {np.sum(~kept):,} of {len(samples):,} rows that {reason}.")
    kept = np.logical_and(has_truth, hears)
    if not kept.any():
        raise InputError(f"No row can be used. {notes[-1]}")
    if kept.all():
        return samples
    columns: dict[str, Any] = {
        name: value[kept] for name, value in vars(samples).items() if isinstance(value, np.ndarray)
    }
    return dataclasses.replace(samples, **columns)


def _targets_of(samples: Samples) -> Targets:
    zones, zone_of = zones_in(samples)
    if samples.positions is not None:
        if not np.ptp(samples.positions, axis=0).any() and not zone_of.any():
            raise InputError("Every scan has the same coordinates, so there is nothing to learn.")
        x, y = np.floor(samples.positions.min(axis=0))
        return Targets(classes=(), origin=(x, y), zones=zones)
    assert samples.labels is not None
    classes = samples.class_names or tuple(sorted(set(samples.labels.tolist()), key=_numbers_first))
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"The data has {len(classes):,} class(es); qlsearch takes 2 to {MOST_CLASSES:,}.")
    return Targets(classes=classes)


def _numbers_first(label: str) -> tuple[bool, int, str]:
    """The order that a model trained on whole-number labels has: 2 before 10."""
    return not label.isdecimal(), int(label) if label.isdecimal() else 0, label


def _channel_statistics(samples: Samples, rows: np.ndarray) -> tuple[tuple[float, ...], tuple[float, ...]]:
    if samples.features:
        return (), ()
    values = samples.inputs[rows[:: max(1, len(rows) // 200)]].reshape(-1, samples.inputs.shape[-1]).astype(float)
    deviations = np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
    return tuple(values.mean(axis=0).tolist()), tuple(deviations.tolist())


def _context_column(samples: Samples) -> np.ndarray | None:
    """The data's own contexts; for a survey, its buildings or, within one building, its floors."""
    columns = (samples.contexts, samples.buildings, samples.floors)
    return next((column for column in columns if column is not None and len(set(column.tolist())) > 1), None)


def _context_names(samples: Samples) -> tuple[str, ...]:
    column = _context_column(samples)
    return () if column is None else tuple(np.unique(column).tolist())


def _context_indices(samples: Samples, names: tuple[str, ...]) -> np.ndarray:
    column = _context_column(samples)
    return np.full(len(samples), UNKNOWN) if column is None else indices_of(column, names)


def _check_overlap(train: Samples, test: Samples, train_was_seen: bool, notes: list[str]) -> None:
    repeated = int(np.isin(copies_in(test.inputs), copies_in(train.inputs)).sum())
    message = f"{repeated:,} of {len(test):,} test rows are also in the training data"
    if train_was_seen and repeated > len(test) / 2:
        raise InputError(f"{message}. Give --test data that your model has not seen.")
    if repeated > len(test) / 100:
        notes.append(f"{message}, so the test error flatters the model.")


def _check_sizes(part_of: np.ndarray, groups: np.ndarray, unit: str) -> None:
    for part, name in enumerate(("training", "calibration", "calibration")):
        if len(np.unique(groups[part_of == part])) < FEWEST_GROUPS:
            raise InputError(
                f"The data has only {len(np.unique(groups))} separate {unit}, which leaves too few for {name}. "
                "Collect at least 30."
            )
    if not np.any(part_of == 3):
        raise InputError("The data is too small to set a test part aside. Collect more, or give --test.")


def _store_inputs(path: Path, sources: list[np.ndarray], order: np.ndarray) -> None:
    if len({source.shape[1:] for source in sources}) > 1:
        raise InputError(f"Training inputs have the shape {sources[0].shape[1:]}, test inputs {sources[1].shape[1:]}.")
    dtype, first = np.result_type(*sources), len(sources[0])
    header = {"descr": dtype.str, "fortran_order": False, "shape": (len(order), *sources[0].shape[1:])}
    # Written rather than mapped: a full disk then raises an error instead of killing the process.
    with written_atomically(path) as partial, partial.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for row in order:
            file.write((sources[0][row] if row < first else sources[1][row - first]).astype(dtype).tobytes())
