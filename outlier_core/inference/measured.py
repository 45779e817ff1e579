"""Tells measured numbers from ids, codes, counters and flags."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ..config.dataset import EVERY_COLUMN, Dataset
from ..io.cells import as_text, is_label, is_number, is_text, matches
from ..io.codes import holds_code, spelled_codes
from ..io.groups import number_rows
from ..io.numbers import parse_numbers
from ..io.snapshot import Snapshot
from ..io.time_numbers import EPOCHS, find_unit
from ..model.arrays import Floats
from .names import (
    names_id,
    names_label,
    names_quality,
    names_quantity,
    names_time,
    owner_of,
    words_of,
)

MEASURED = "measured"
TEXT, EMPTY, ID, TIME = "not numbers", "empty", "an id or a code", "a time"
COUNTER, FLAG, LABEL, YEAR = "a counter", "only 0 and 1", "a label", "years"
ID_SPELLING = r"^\s*(0\d+|\d{16,})\s*$"
"""Digits that would not come back the same from a float."""

_LETTERED = r"^\s*([A-Z]{1,3}-?\d+[A-Z]{0,2}|\d+[A-Z]{1,2})\s*$"
_SAMPLE_ROWS = 5_000
_UNSURE = (EMPTY, COUNTER, FLAG, YEAR)


def measured_columns(
    snapshot: Snapshot, dataset: Dataset, remembered: Collection[str] = ()
) -> list[str]:
    """The default for `columns`."""
    kinds = column_kinds(snapshot, dataset)
    return [name for name, kind in kinds.items() if kind == MEASURED or name in remembered]


def coded_columns(snapshot: Snapshot, dataset: Dataset) -> dict[str, list[str]]:
    """The `missing` codes of each column. One list for all leaves ids, keys and text alone."""
    numbers = []
    if dataset.missing.get(EVERY_COLUMN):
        unchecked = dataset.model_copy(update={"exclude": dataset.columns or []})
        kinds = column_kinds(snapshot, unchecked)
        numbers = [name for name, kind in kinds.items() if kind in (MEASURED, EMPTY)]
        numbers += dataset.numbers
    own = {name: codes for name, codes in dataset.missing.items() if name != EVERY_COLUMN and codes}
    return own | {name: dataset.missing_codes(name) for name in numbers}


def column_kinds(snapshot: Snapshot, dataset: Dataset) -> dict[str, str]:
    """For each column that has no other role, `MEASURED` or what it is instead."""
    taken = {*dataset.group_by, *dataset.key, *dataset.coordinates, *dataset.exclude}
    taken |= set(dataset.time.columns if dataset.time else [])
    types = {field.name: field.type for field in snapshot.schema if field.name not in taken}
    names = [name for name, kind in types.items() if is_text(kind) or is_number(kind)]
    stated = {f.name: LABEL for f in snapshot.schema if f.name in types and is_label(f)}
    names = [name for name in names if name not in stated]
    head = snapshot.head(_SAMPLE_ROWS, names)
    kinds = dict.fromkeys(types, TEXT) | {n: _kind(n, head[n], snapshot, dataset) for n in names}
    _confirm(kinds, snapshot, dataset)
    if MEASURED in kinds.values() or dataset.geo or dataset.exclude:
        return kinds | stated
    # A table's only numbers are its measurements, even if they run 1, 2, 3.
    only = (COUNTER, FLAG, LABEL, YEAR)
    return {n: MEASURED if kind in only else kind for n, kind in kinds.items()} | stated


def has_numeric_groups(snapshot: Snapshot, name: str, group_by: list[str]) -> bool:
    """Whether a column that is mostly words has groups of numbers, as sensors among switches."""
    names = [name, *group_by]
    cells = snapshot.to_table(names)
    values, invalid = parse_numbers(cells[name], snapshot.dialect.of(name))
    groups, _ = number_rows(cells.columns[1:])
    numbers, texts = (np.bincount(groups, which) for which in (~np.isnan(values), invalid))
    return bool(numbers.sum() > 4 * texts[numbers > 0].sum())


def _confirm(kinds: dict[str, str], snapshot: Snapshot, dataset: Dataset) -> None:
    """A column that starts empty, or with zeros, may be a measurement further down."""
    unsure = [name for name, kind in kinds.items() if kind in _UNSURE]
    for batch in snapshot.batches(unsure) if unsure else ():
        for name in unsure:
            cells = batch[name]
            if cells.null_count == len(cells) or (kinds[name] == COUNTER and len(cells) < 3):
                continue
            if (kind := _kind(name, cells, snapshot, dataset)) != EMPTY:
                kinds[name] = kind if kinds[name] in (EMPTY, kind) else MEASURED
        if not (unsure := [name for name in unsure if kinds[name] in _UNSURE]):
            break


def _kind(name: str, cells: pa.Array, snapshot: Snapshot, dataset: Dataset) -> str:
    values, invalid = parse_numbers(cells, snapshot.dialect.of(name))
    if codes := dataset.missing_codes(name):
        invalid &= ~holds_code(cells, codes, values)
    others = as_text(cells.filter(invalid)) if is_text(cells.type) else pa.array([], pa.string())
    spelled, marked = spelled_codes(others, snapshot.dialect.of(name))
    texts = np.count_nonzero(np.isin(spelled, ("", "word", "lettered")))
    values = np.append(values, marked[np.isin(spelled, ("below", "above", "footnote"))])
    values = values[~np.isnan(values)]
    if texts > len(values):
        return TEXT
    if not len(values):
        return ID if names_id(name) else EMPTY if is_text(cells.type) else MEASURED
    is_large = np.median(values) > 1e7
    if names_time(name) and is_large and find_unit(values) in (None, *EPOCHS):
        return TIME
    if (np.floor(values) < values).any():
        return MEASURED
    distinct = len(np.unique(values))
    is_grade = names_quality(name) and distinct <= 10 and np.abs(values).max() < 100
    # `schoolid` has one run of rows for each value, and `turbid` has not.
    is_numbering = (
        name.lower().endswith("id") and np.count_nonzero(np.diff(values)) < 1.2 * distinct
    )
    if names_id(name) or names_label(name) or is_grade or (is_numbering and distinct > 1):
        return ID
    if names_quantity(name):
        return MEASURED
    if _are_spelled_as_ids(cells[:500]) or _have_letters(others, cells):
        return ID
    if _are_years(name, values, distinct):
        return YEAR
    if _counts_rows(values):
        return COUNTER
    if np.isin(values, (0, 1)).all():
        return FLAG
    # `sensor` and `age_group` are labels, but `light_sensor` is none.
    is_named_label = owner_of(name) and (len(words_of(name)) == 1 or name.lower().endswith("group"))
    return LABEL if is_named_label and 2 * distinct <= len(values) else MEASURED


def _have_letters(others: pa.Array, cells: pa.Array) -> bool:
    """Whether whole numbers are mixed with the likes of `136A` and `M10`, and not by a slip.

    There are then many of those, or the column names runs of rows. Or it has only a few classes,
    such as 1, 2, A and B.
    """
    if len(cells.unique()) <= 12 and 10 * matches(others, "^[A-LN-SU-Z]$").sum() >= len(cells):
        return True
    lettered = others.filter(matches(others, _LETTERED))
    if len(lettered.unique()) >= 3 and 20 * len(lettered) >= len(cells):
        return True
    text = np.asarray(as_text(cells)) if len(lettered) > 1 else np.arange(2)
    runs = 1 + np.count_nonzero(text[1:] != text[:-1])
    return bool(2 * runs <= len(text) and runs < 1.2 * len(cells.unique()))


def _are_years(name: str, values: Floats, distinct: int) -> bool:
    low, high = np.quantile(values, [0.02, 0.98])
    if re.search("(?i)year|yr", name) or names_time(name):
        return bool(low >= 1500 and high <= 2200)
    return bool(values.min() >= 1900 and values.max() <= 2040 and 1 < distinct <= len(values) / 10)


def _are_spelled_as_ids(cells: pa.Array) -> bool:
    """Leading zeros, or many digits. One long number is not enough: it may be the outlier."""
    if pa.types.is_floating(cells.type):
        return False
    text = as_text(cells)
    spelled = matches(text, ID_SPELLING)
    return bool(spelled.mean() > 0.05 and (spelled.sum() > 1 or matches(text, r"^\s*0\d").any()))


def _counts_rows(values: Floats) -> bool:
    """Whether the numbers rise by one, but for starting again."""
    rises = np.diff(values) == 1
    return (
        len(values) > 2 and rises.mean() > 0.9 and bool(np.isin(values[1:][~rises], (0, 1)).all())
    )
