"""Finds what separates the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from ...model import limits
from .layout import BLANK, count_values, is_comment, kinds_of, usual_width

_USUAL = ("\t", ";", "|", ",", " ")
"""By preference: the later ones are also common within cells."""

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))


class _Fit(NamedTuple):
    """How well a delimiter splits a file, weightiest first."""

    is_even: bool
    has_header: bool
    has_values: bool
    is_filled: bool


def split_lines(
    lines: Iterable[str], delimiter: str, quotes: bool = True
) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and how many lines have been read by its end."""
    if delimiter == " ":  # columns lined up with spaces
        lines = (line.strip(" \t\r\n").replace("\t", " ") + "\n" for line in lines)
        lines = (_tidy_comment(line) if line[0] == "#" else line for line in lines)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=delimiter == " ",
        quotechar='"' if quotes else None,
    )
    return ((row, reader.line_num) for row in reader)


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that gives rows of one width, with values under a header."""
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


def _tidy_comment(line: str) -> str:
    """Joins the `#` to the first word, as it is no cell of its own."""
    return re.sub("^#+ +(?=.)", "##", line.replace("\N{NO-BREAK SPACE}", " "))


def _fit(lines: list[str], delimiter: str) -> _Fit | None:
    if not any(delimiter in line for line in lines):
        return None
    kinds = [kinds_of(row) for row, _ in split_lines(lines, delimiter)]
    width = usual_width(kinds)
    if width < 2:
        return None
    wide = [row for row in kinds if len(row) >= width]
    data = list(dropwhile(lambda row: not count_values(row), wide))
    fit = _Fit(
        is_even=2 * len(wide) > len(kinds),
        has_header=len(data) < len(wide),
        has_values=5 * sum(map(bool, map(count_values, data))) > 4 * len(data),
        is_filled=any(len(row.strip(BLANK)) > 1 for row in wide),
    )
    is_prose = delimiter == " " and not (fit.is_even and fit.has_values)
    return None if is_prose else fit
