"""Some rows of a table, from which to weigh each label as a column of groups."""

from statistics import median_low

import numpy as np
import pyarrow as pa

from ..config.dataset import Dataset
from ..io.cells import as_text, matches
from ..io.numbers import parse_numbers
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Floats, Ints
from .names import Owner, names_state, names_survey, names_value, owner_of, words_of
from .splits import FEWEST_ROWS, RANDOM_STEP, Split, combined, count, labels_of, ranks

CONTRAST: dict[Owner | None, float] = {
    "quantity": 1,
    "source": 1.5,
    "kind": 2,
    None: 2.5,
    "buyer": 10,
    "recorder": np.inf,
}
"""What a label needs, by its name. Two sets of values that just fail to overlap have 3."""

_AGAINST_A_SERIES = 10
"""The contrast that splits rows which are a regular series already."""
_BY_NAME = 2.0
"""The margin of a label that its name decides."""
_SMALLEST_CLOUD = 20
_ROWS, _SPANS, _MOST_VALUES = 100_000, 4, 9
_STATES = r"(?i)^\s*(true|false|yes|no|ok|good|bad|normal|valid|error|mon(day)?|jan(uary)?)\s*$"


class Sample:
    """Rows in the order of their times, with their labels and the ranks of their numbers."""

    def __init__(
        self, snapshot: Snapshot, dataset: Dataset, labels: list[str], times: Ints | None
    ) -> None:
        numbers = [name for name in dataset.columns or [] if name not in labels]
        numbers = ([name for name in numbers if names_value(name)] or numbers)[:_MOST_VALUES]
        axes, rows = dataset.coordinates[:2], _sampled_rows(snapshot, times)
        cells = snapshot.take(np.sort(rows), list(dict.fromkeys([*labels, *numbers, *axes])))
        cells = cells.take(rows.argsort().argsort())

        def parsed(name: str) -> Floats:
            return parse_numbers(cells[name], snapshot.dialect.of(name))[0]

        self.size, self.times = len(rows), None if times is None else times[rows]
        self.numbers = list(map(parsed, numbers))
        self.values = list(map(ranks, self.numbers))
        self.axes = [ranks(parsed(name)) for name in axes]
        self.labels = {name: labels_of(cells[name]) for name in labels}
        self.is_survey = any(map(names_survey, snapshot.schema.names))
        self.owners = {name: self._owner(name) for name in labels}
        self.candidates = [name for name in labels if not _tells_of_values(name, cells[name])]

    def is_regular(self, names: list[str]) -> bool:
        return self.times is not None and self._split(names).is_regular(self.times)

    def implies(self, names: list[str], other: str) -> bool:
        """Whether the other label splits none of these labels' groups."""
        return count(self._split([*names, other]).labels) == count(self._split(names).labels)

    def margins(self, chosen: list[str]) -> dict[str, float]:
        """How far each label speaks for splitting the chosen groups further. 1 is just enough."""
        coarse, is_series = self._split(chosen), self.is_regular(chosen)
        finer = {name: self._split([*chosen, name]) for name in self.candidates}
        return {
            name: self._margin(self.owners[name], coarse, fine, is_series)
            for name, fine in finer.items()
            if count(coarse.labels) < count(fine.labels) <= self.size / FEWEST_ROWS
        }

    def mimics_series(self, chosen: list[str]) -> bool:
        """Whether these are separate records, whose neighbours in time may be alike all the same.

        Interviews follow each other along a street, and an invoice's lines share a discount.
        """
        are_records = self.is_survey or {"buyer", "recorder"} & set(self.owners.values())
        have_series = {self.owners[name] for name in chosen} & {"quantity", "source", "buyer"}
        if not are_records or have_series or self.is_regular(chosen):
            return False
        columns = [*self.axes, *self.values]
        return self.is_survey or any(map(self._split(chosen).is_continuous, columns))

    def _split(self, names: list[str]) -> Split:
        return Split(combined(np.zeros(self.size, np.int32), *(self.labels[n] for n in names)))

    def _owner(self, name: str) -> Owner | None:
        """In a survey, a device or a user is one more name for who entered the rows."""
        is_tool = any(word.startswith(("device", "user")) for word in words_of(name))
        return "recorder" if self.is_survey and is_tool else owner_of(name)

    def _margin(self, owner: Owner | None, coarse: Split, fine: Split, is_series: bool) -> float:
        if owner == "quantity":
            return _BY_NAME
        is_named, sizes = owner == "source", np.bincount(fine.labels)
        # A region or a postcode only cuts a cloud of points into tiles, some of them tiny.
        are_places = is_named or sizes.min() >= _SMALLEST_CLOUD
        axes = [
            it for it in self.axes if not self.is_survey and (are_places or fine.is_continuous(it))
        ]
        # A point counts by its more telling axis, and several columns by their middle one.
        contrast, gain, step = max(_effects(coarse, fine, axes), default=None) or median_low(
            _effects(coarse, fine, self.values) or [(0, 0, 0)]
        )
        if is_named:
            is_uneven = self.times is not None and not fine.is_regular(self.times)
            is_noise = is_uneven and step > 0.75 * RANDOM_STEP
            return contrast / CONTRAST[owner] if is_noise else max(contrast, _BY_NAME)
        # An unknown label that sets a few rows apart may only mark the outliers.
        if owner is None and (gain < 1.2 or sizes.max() > 0.9 * self.size):
            return 0
        margin = contrast / max(CONTRAST[owner], is_series * _AGAINST_A_SERIES)
        return 0 if margin > 0.5 and any(map(fine.is_cut_from, self.numbers)) else margin


def _effects(coarse: Split, fine: Split, columns: list[Floats]) -> list[tuple[float, float, float]]:
    """The contrast, the factor by which steps shrink, and the step that is left.

    A column that is constant in each group, as a station's height is, says nothing.
    """
    return [
        (np.nan_to_num(coarse.contrast(fine, column)), coarse.step(column) / step, step)
        for column in columns
        if (step := fine.step(column)) > 0
    ]


def _sampled_rows(snapshot: Snapshot, times: Ints | None) -> Ints:
    """Whole spans of time, in which neighbours stay neighbours. Equal times are shuffled."""
    shuffle = np.random.default_rng(0)
    if times is None:
        size = sum(map(len, snapshot.batches([])))
        return shuffle.choice(size, min(size, _ROWS), replace=False)
    rows = np.flatnonzero(times != NO_TIME)
    if len(rows) > _ROWS:
        starts = np.arange(_SPANS) / _SPANS
        shares = np.column_stack([starts, starts + _ROWS / len(rows) / _SPANS]).clip(max=1)
        spans = np.quantile(times[rows[:: len(rows) // _ROWS]], shares, method="nearest")
        rows = np.flatnonzero(np.any([(times >= a) & (times <= b) for a, b in spans], axis=0))
    rows = shuffle.permutation(rows)[: 4 * _ROWS]
    return rows[np.argsort(times[rows], kind="stable")]


def _tells_of_values(name: str, cells: pa.ChunkedArray) -> bool:
    """Whether a label grades the values, dates them or remarks on a few."""
    if owner_of(name) in ("quantity", "source"):
        return False
    text = as_text(cells)
    is_sparse = 2 * text.null_count > len(text)
    return is_sparse or names_state(name) or bool(matches(text.unique(), _STATES).any())
