"""Labels in any usual form to class names, and the order of the classes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qlsearch.data.images import limits
from qlsearch.data.images.rows import Rows
from qlsearch.errors import InputError, suggest

Names = tuple[str, ...]


@dataclass(frozen=True)
class Truth:
    classes: Names
    labels: np.ndarray | None = None
    contexts: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def gather_truth(sources: Sequence[Rows], known: Names | None, *, required: bool) -> Truth:
    """`known` is the model's classes, if there is a model."""
    columns: list[np.ndarray] = []
    orders: list[Names] = []
    notes = []
    for rows in sources:
        if rows.labels is None:
            if required:
                raise InputError(
                    f"{rows.origin} has no labels. Give a folder per class, or an .npz file with y_train beside "
                    "x_train (and y_test beside x_test)."
                )
            return Truth(known or ())
        names = rows.class_names or known or next((other.class_names for other in sources if other.class_names), None)
        if known and names and rows.labels.dtype.kind in "buif" and _renames(known, names):
            notes.append(f"Renamed the classes of {rows.origin} by position, from {list(names[:3])} onwards.")
            names = known
        column, order = _named(rows.labels, names, len(rows.inputs), f"labels of {rows.origin}")
        columns.append(column)
        orders.append(order)
    labels = np.concatenate(columns)
    present = set(np.unique(labels).tolist())
    classes = known or _merged(orders)
    limits.check_class_count("the data", len(classes))
    if unknown := sorted(present.difference(classes)):
        if not required and len(unknown) == len(present):
            return Truth(classes, notes=(f"Ignored the labels: none is a class of the model ({unknown[:3]}).",))
        raise InputError(
            f"The data has the class {unknown[0]!r}, which is not in the list of classes. Rename it or leave it out. "
            + suggest(unknown[0], classes[:1000])
        )
    if required and (empty := [name for name in classes if name not in present]):
        notes.append(f"{len(empty):,} of {len(classes):,} classes have no rows, such as {empty[0]!r}.")
    contexts = [
        _named(rows.contexts, rows.context_names, len(rows.inputs), f"contexts of {rows.origin}")[0]
        for rows in sources
        if rows.contexts is not None
    ]
    if 0 < len(contexts) < len(sources):
        notes.append("Ignored the contexts: only some of the sources have them.")
    return Truth(classes, labels, np.concatenate(contexts) if len(contexts) == len(sources) else None, tuple(notes))


def _renames(known: Names, own: Names) -> bool:
    """Whether `known` is other words for the same classes, as opposed to another order or another set."""
    shared = set(known) & set(own)
    return known != own and len(known) == len(own) and shared == {a for a, b in zip(known, own, strict=True) if a == b}


def _merged(orders: list[Names]) -> Names:
    every = {name for order in orders for name in order}
    return next((order for order in orders if len(order) == len(every)), tuple(sorted(every)))


def _named(values: np.ndarray, names: Names | None, count: int, what: str) -> tuple[np.ndarray, Names]:
    """A name for each row, and the order of the names."""
    if values.shape[:1] != (count,) or values.ndim > 2 or not values.size:
        raise InputError(f"The {what} have shape {values.shape}. Expected one for each of the {count:,} inputs.")
    if repeated := [name for name, uses in Counter(names or ()).items() if uses > 1]:
        raise InputError(f"The names for the {what} list {repeated[0]!r} twice. Give each class a name of its own.")
    values = values.reshape(count, -1)
    if values.dtype.kind in "SUT" and values.shape[1] == 1:
        text = np.char.decode(values[:, 0], errors="replace") if values.dtype.kind == "S" else values[:, 0]
        found = np.unique(text).tolist()
        return np.array(text.tolist()), names if names and set(names).issuperset(found) else tuple(found)
    indices, needed = _indices(values, what)
    limits.check_class_count(f"the {what}", needed)
    names = names or tuple(map(str, range(needed)))
    if needed > len(names):
        raise InputError(
            f"The {what} go up to {needed - 1}, but only {len(names)} names are known (0 to {len(names) - 1}). "
            "Number them from 0, and list every name."
        )
    return np.array(names)[indices.astype(int)], names


def _indices(values: np.ndarray, what: str) -> tuple[np.ndarray, int]:
    """Whole numbers from a column of them or from one-hot rows, and how many classes they imply."""
    if values.dtype.kind in "buif" and np.isfinite(values).all() and values.min() >= 0:
        if values.shape[1] == 1 and not (values % 1).any():
            return values[:, 0], int(values.max()) + 1
        if values.shape[1] > 1 and np.allclose(values.sum(axis=1), 1, atol=0.01):
            return values.argmax(axis=1), values.shape[1]
    raise InputError(
        f"The {what} don't give one class per row. Expected whole numbers from 0, one-hot rows or text, with none "
        "missing. Save other codes, such as -1 and 1, as text with .astype(str)."
    )
