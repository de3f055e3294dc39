"""How much the readers take. Sizes are checked from headers, before anything is unpacked."""

from math import prod

from qlsearch.data.images.options import Shape
from qlsearch.errors import InputError

MAX_ROWS = 20_000_000
MAX_CLASSES = 50_000
MAX_VALUES_PER_INPUT = 100_000_000
MAX_UNPACKED_BYTES = 500 * 10**9
MAX_LABEL_BYTES = 4 * 10**9  # unlike inputs, labels and names are held in memory
MAX_FOLDER_DEPTH = 12


def refuse_past(limit: int, found: int, what: str, fix: str) -> None:
    if found > limit:
        raise InputError(f"{what}: {found:,} is past the limit of {limit:,}. {fix}")


def check_size(origin: str, shape: Shape, item_bytes: int) -> None:
    """`shape` starts with the number of rows."""
    refuse_past(MAX_ROWS, prod(shape[:1]), f"Rows in {origin}", "Use a sample of them.")
    refuse_past(MAX_VALUES_PER_INPUT, prod(shape[1:]), f"Values per input in {origin}", "Use smaller inputs.")
    size = prod(shape) * item_bytes
    refuse_past(MAX_UNPACKED_BYTES, size, f"Unpacked bytes of {origin}", "Use fewer rows or smaller inputs.")


def check_class_count(origin: str, count: int) -> None:
    refuse_past(MAX_CLASSES, count, f"Classes in {origin}", "Labels should be classes numbered from 0, not ids.")
