"""Finds the row of column names, if there is one, below any title."""

from qlsearch.data.survey.numbers import is_number, is_word
from qlsearch.data.survey.vocabulary import role_of

_ROWS_THAT_SHOW_TYPES = 6


def find_header(rows: list[list[str]], width: int) -> tuple[list[str] | None, int]:
    """The header, and how many rows come before the data.

    The header is the row with most words above columns of numbers, before the first clear row of data.
    """
    full = [row for row in rows if len(row) == width and any(row)]
    last = full[len(full) // 2 :][-_ROWS_THAT_SHOW_TYPES:]
    numeric = [index for index in range(width) if _holds_numbers([row[index] for row in last])]
    header, before_data, best = None, 0, 0
    for position, row in enumerate(rows):
        if _counts_columns(row, width):
            return row, position + 1
        cells = [row[index] for index in numeric if index < len(row)]
        numbers = [cell for cell in cells if is_number(cell)]
        score = len(set(filter(is_word, cells))) + sum(role_of(cell) is not None for cell in set(row))
        has_readings = any(cell.startswith("-") for cell in numbers)
        if len(row) == width and (has_readings or (not score and 2 * len(numbers) > len(numeric))):
            break
        if 2 * sum(map(bool, row)) > width:
            if score > best:
                header, before_data, best = row, position + 1, score
        elif header is None and (score or len(row) != width):
            before_data = position + 1  # a title
        if not numeric and len(row) == width:
            break
    return header, before_data


def _holds_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _counts_columns(row: list[str], width: int) -> bool:
    """Whether this is the header 0, 1, 2... that pandas gives to columns without names."""
    cells = row[1:] if row and not row[0] else row
    return len(row) == width and len(cells) > 2 and all(cell == str(index) for index, cell in enumerate(cells))
