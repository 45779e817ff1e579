"""Tells codes such as `T`, `<0.10` and `143.9#` from faults, among the cells that are no numbers.

A code's cell is never changed. The table holds the number that stands for it, if there is one.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..io.codes import spelled_codes
from ..io.snapshot import Dialect
from ..model.arrays import Floats, Ints, Mask, Texts, distinct
from ..model.table import CODE_RULES, Codes, Column, Table, Unreadable

NO_NUMBER = "is not a number"


def with_codes(table: Table, dialect: Dialect) -> Table:
    """The table with its codes read, and only the other cells left unreadable."""
    columns, unreadable, codes = dict(table.columns), [], []
    for bad in table.unreadable:
        if bad.problem == NO_NUMBER and bad.column in columns:
            columns[bad.column], own, bad = _read(bad, table, dialect.of(bad.column))
            codes += own
        if len(bad.rows):
            unreadable.append(bad)
    return replace(table, columns=columns, unreadable=unreadable, codes=codes)


def with_codes_of(whole: Table, part: Table) -> Table:
    """A partition with its codes read as in `whole`, which has every row of some columns."""
    columns, codes, unreadable = dict(part.columns), [], []
    source_rows = part.numbered(np.arange(part.size))
    for own in whole.codes:
        if len(rows := np.flatnonzero(np.isin(source_rows, own.rows))):
            codes.append(replace(own, rows=rows))
            values = columns[own.column].values.copy()
            values[rows] = whole.columns[own.column].values[source_rows[rows]]
            columns[own.column] = replace(whole.columns[own.column], values=values)
    for bad in part.unreadable:
        coded = [own.rows for own in codes if own.column == bad.column]
        if len((bad := bad.only(~np.isin(bad.rows, distinct(bad.rows[:0], *coded)))).rows):
            unreadable.append(bad)
    return replace(part, columns=columns, unreadable=unreadable, codes=codes)


def _read(
    bad: Unreadable, table: Table, dialect: Dialect
) -> tuple[Column, list[Codes], Unreadable]:
    column = table.columns[bad.column]
    spelling, texts = pd.factorize(np.array(bad.texts, object))
    kinds, numbers = spelled_codes(pa.array(texts, pa.string()), dialect)
    kinds[texts == bad.column] = ""  # a header that is repeated
    _settle_marks(kinds, numbers, texts, spelling, column.values)
    numbers = np.select(
        [kinds == "trace", (kinds == "below") & (numbers > 0), np.isin(kinds, list(CODE_RULES))],
        [0, numbers / 2, numbers],
        np.nan,
    )
    values = column.values.copy()
    values[bad.rows] = numbers[spelling]
    _settle_words(kinds, spelling, bad.rows, ~np.isnan(values), table)

    codes, readings = [], np.count_nonzero(~np.isnan(values))
    for rule in CODE_RULES:
        if len(rows := bad.rows[(own := kinds == rule)[spelling]]):
            is_most = rule == "no reading" and len(rows) > readings
            read_as = dict(zip(texts[own], numbers[own].tolist(), strict=True))
            codes.append(Codes(bad.column, rule, rows, read_as, bool(is_most)))
    whole = column.whole and not (np.floor(numbers) < numbers).any()
    return replace(column, values=values, whole=whole), codes, bad.only((kinds == "")[spelling])


def _settle_marks(
    kinds: Texts, numbers: Floats, texts: Texts, spelling: Ints, plain: Floats
) -> None:
    """A letter is a footnote if it recurs on numbers like the others: `5k` among thousands is none.

    `T` is a trace only of something that goes down to nothing, as rain does.
    """
    low, high = np.fmin.reduce(plain), np.fmax.reduce(plain)
    if not 0 <= low <= high / 10:
        kinds[kinds == "trace"] = "word"
    lettered = np.flatnonzero(kinds == "lettered")
    letters = np.array([text.strip()[-1] for text in texts[lettered]])
    for letter in set(letters):
        own = lettered[letters == letter]
        marked = numbers[spelling[np.isin(spelling, own)]]
        kinds[own] = "footnote" if len(marked) > 1 and low <= np.median(marked) <= high else ""


def _settle_words(kinds: Texts, spelling: Ints, rows: Ints, held: Mask, table: Table) -> None:
    """A word is a code if it recurs, unless such words have taken the numbers' place.

    A group with no number at all, such as a switch among sensors, has words for values.
    """
    is_word, groups = kinds == "word", table.group_of(np.flatnonzero(held))
    among_numbers = np.isin(table.group_of(rows), groups) | (not held.any())
    counts = np.bincount(spelling[among_numbers], minlength=len(kinds))
    is_outnumbered = counts[is_word].sum() <= np.count_nonzero(held)
    kinds[is_word] = ""
    kinds[is_word & ((counts == 0) | ((counts > 1) & is_outnumbered))] = "no reading"
