"""Finds what separates the cells of a text file."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ... import limits
from .layout import BLANK, count_values, is_comment, kinds_of, usual_width

_USUAL = ("\t", ";", "|", ",", " ")

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))


class _Fit(NamedTuple):
    score: float
    has_header: bool


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and how many lines have been read by its end."""
    if delimiter == " ":  # columns lined up with spaces
        lines = (line.strip(" \t\r\n").replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter == " ")
    return ((row, reader.line_num) for row in reader)


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that gives rows of one width, under a header, with the most values."""
    lines = [line for line in lines if line.strip() and not is_comment([line])]
    lines = lines if len(lines) <= 120 else [*lines[:60], *lines[-60:]]
    fits = {mark: fit for mark in _USUAL if (fit := _fit(lines, mark))}
    best = max(fits, key=fits.__getitem__, default=None)
    whole = kinds_of(lines)
    is_named_column = not count_values(whole[:1]) and 2 * count_values(whole) >= len(whole) > 1
    if best and (fits[best].has_header or not is_named_column):
        return best
    # One column. Its delimiter is needed for the output, and must not split its numbers.
    return ";" if is_named_column and any("," in line for line in lines[len(lines) // 2 :]) else ","


def _fit(lines: list[str], delimiter: str) -> _Fit | None:
    if not any(delimiter in line for line in lines):
        return None
    kinds = [kinds_of(row) for row, _ in split_lines(lines, delimiter)]
    width = usual_width(kinds)
    fitting = [row for row in kinds if len(row) == width]
    cells = "".join(fitting).replace(BLANK, "")
    values = count_values(cells) / max(len(cells), 1)
    is_prose = delimiter == " " and (values <= 0.2 or 2 * len(fitting) <= len(kinds))
    if width < 2 or is_prose:
        return None
    evenness = (sum(len(row) > 1 for row in kinds) + len(fitting)) / len(kinds) / 2
    has_header = any(len(row) >= width and not count_values(row) for row in kinds)
    return _Fit(evenness + values + has_header / 10, has_header)
