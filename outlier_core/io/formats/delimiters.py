"""Finds what separates the cells of a text file."""

import csv
from collections.abc import Iterable, Iterator, Sequence

from ... import limits
from .layout import BLANK, count_values, is_comment, kinds_of, usual_width

_USUAL = ("\t", ";", "|", ",", " ")

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))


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
    scores = {}
    for delimiter in _USUAL:
        if not any(delimiter in line for line in lines):
            continue
        kinds = [kinds_of(row) for row, _ in split_lines(lines, delimiter)]
        width = usual_width(kinds)
        fitting = [row for row in kinds if len(row) == width]
        cells = "".join(fitting).replace(BLANK, "")
        values = count_values(cells) / max(len(cells), 1)
        fit = sum(len(row) > 1 for row in kinds) + len(fitting)
        if width > 1 and (delimiter != " " or (values > 0.2 and 2 * len(fitting) > len(kinds))):
            has_header = any(not count_values(row) for row in fitting)
            scores[delimiter] = (fit / len(kinds) / 2 + values + has_header / 10, has_header)
    best = max(scores, key=scores.__getitem__, default=None)
    whole_lines = kinds_of(lines)
    is_one_column = (
        count_values(whole_lines[:1]) == 0 < 2 * count_values(whole_lines) - len(lines) + 1
    )
    if best is None or (is_one_column and not scores[best][1]):
        return (
            ";" if any("," in line for line in lines[len(lines) // 2 :]) and is_one_column else ","
        )
    return best
