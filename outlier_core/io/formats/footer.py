"""Finds the totals and remarks under a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from ...model.arrays import Floats
from ..numbers import parse_numbers
from ..snapshot import Dialect
from .layout import BLANK, NUMBER, TEXT, TIME, Layout, Row, count_values, kinds_of

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean)\s*:?", re.IGNORECASE)
_REMARK = re.compile(r"[#*©`(\x1a]|(sources?|notes?)\s*:|(end of|generated|exported) ", re.I)
_UNDER_A_TOTAL = 3
"""How many rows of scribbles may follow a total with no label."""
_COMPARED_ROWS = 200

Above = Callable[[int], Iterable[Sequence[pa.Array]]]
"""Gives the table's columns, in parts, without so many of its last rows."""


def count_footer(last_rows: Sequence[Row], layout: Layout, above: Above) -> int:
    """How many of a table's last rows are totals, remarks or blank."""
    footer = _count_labelled(last_rows, layout)
    end = len(last_rows) - footer
    kinds = {at: kinds_of(last_rows[at]) for at in range(max(end - _COMPARED_ROWS, 0), end)}
    filled = [at for at in kinds if kinds[at].strip(BLANK)]
    for place, at in list(enumerate(filled))[: -_UNDER_A_TOTAL - 2 : -1]:
        earlier = [kinds[other] for other in filled[: min(place, len(filled) - _UNDER_A_TOTAL - 1)]]
        if not _has_gap(kinds[at], earlier):
            break
        if _is_total(last_rows[at], above(len(last_rows) - at)):
            return len(last_rows) - at
    return footer


def _count_labelled(last_rows: Sequence[Row], layout: Layout) -> int:
    labels = Counter(cell.strip() for row in last_rows for cell in row)
    footer = 0
    for at in reversed(range(len(last_rows))):
        row, kinds = last_rows[at], kinds_of(last_rows[at])
        if filled := kinds.lstrip(BLANK):
            column = len(kinds) - len(filled)
            label = row[column].strip()
            set_apart = at > 0 and not "".join(last_rows[at - 1]).strip()
            short = len(row) < len(layout.columns)
            among_values = layout.columns[column : column + 1] in (NUMBER, TIME)
            is_prose = filled[0] == TEXT and not count_values(kinds) and labels[label] == 1
            alone = len(filled.rstrip(BLANK)) == 1 and len(layout.columns) > 1
            is_remark = is_prose and (
                (among_values and (set_apart or ((alone or short) and not label[0].isdigit())))
                or (short and (set_apart or (" " in label and not among_values)))
                or (_REMARK.match(label) and (alone or short or label.startswith(("# ", "``"))))
            )
            if not (is_remark or (_TOTAL.fullmatch(label) and labels[label] == 1 < len(row))):
                break
        footer += 1
    return footer


def _has_gap(kinds: str, earlier: list[str]) -> bool:
    """Whether the row has no time, and is blank where the rows before it never are."""
    blanks = [at for at, kind in enumerate(kinds) if kind == BLANK]
    return TIME not in kinds and any(
        all(row[at : at + 1].strip(BLANK) for row in earlier) for at in blanks
    )


def _is_total(row: Row, parts: Iterable[Sequence[pa.Array]]) -> bool:
    """Whether one of the row's numbers is the sum of at least three above it."""
    # The decimal mark is not known yet, so both are tried.
    styles = [Dialect("csv", "", decimal=mark) for mark in ".,"]
    places = [at for at, kind in enumerate(kinds_of(row)) if kind == NUMBER]
    stated = np.array([[_values([row[at]] * 2, s)[0] for s in styles] for at in places])
    sums, terms = np.zeros_like(stated), np.zeros_like(stated)
    for columns in parts if places else ():
        if places[-1] >= len(columns):
            return False
        values = np.array([[_values(columns[at], s) for s in styles] for at in places])
        sums += np.nansum(values, axis=2)
        terms += np.count_nonzero(np.nan_to_num(values), axis=2)
    return bool((np.isclose(stated, sums, 1e-4, 0) & (terms >= 3) & (stated != 0)).any())


def _values(cells: pa.Array | list[str], style: Dialect) -> Floats:
    return parse_numbers(pa.array(cells), style)[0]
