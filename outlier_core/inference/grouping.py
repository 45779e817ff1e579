"""Finds the columns that split a long table into series or kinds, by its data and its names."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..config.dataset import Dataset
from ..io.groups import number_rows
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints
from .names import owner_of
from .sample import CONTRAST, Sample
from .splits import FEWEST_ROWS, Labels, Split, combined, count, labels_of

_MOST_GROUP_COLUMNS, _MOST_LABELS = 3, 40
_CLOSE = 1.3
"""Evidence within this factor of what is needed could be taken either way."""


@dataclass(frozen=True)
class Grouping:
    columns: list[str] = field(default_factory=list)
    is_close: bool = False
    """Whether no groups at all would be nearly as good."""
    rival: str | None = None
    """A column that would be nearly as good."""
    has_repeats: bool = False
    """Whether most rows share their time with another of their group."""
    mimics_series: bool = False
    """Whether these are separate records, whose neighbours in time may be alike all the same."""


def find_groups(
    snapshot: Snapshot, dataset: Dataset, labels: list[str], numbers: list[str], times: Ints | None
) -> Grouping:
    """`labels` may be groups for any reason, and `numbers` only if they end repeated times."""
    chosen, has_repeats = _by_times(snapshot, [*labels, *numbers], times)
    labels = sorted(labels, key=lambda name: owner_of(name) is None)[:_MOST_LABELS]
    if not labels:
        return Grouping(chosen, has_repeats=has_repeats)
    sample = Sample(snapshot, dataset, list(dict.fromkeys([*chosen, *labels])), times)
    is_close, first = False, dict[str, float]()
    while len(chosen) < _MOST_GROUP_COLUMNS and not (chosen and sample.is_regular(chosen)):
        margins = sample.margins(chosen)
        first = first or margins
        if not (passing := [name for name in margins if margins[name] >= 1]):
            break
        best = min(passing, key=lambda name: (CONTRAST[sample.owners[name]], -margins[name]))
        is_close = margins[best] < _CLOSE and (is_close or not chosen)
        chosen = [name for name in chosen if not sample.implies([best], name)] + [best]
    close = [name for name in first if first[name] * _CLOSE >= 1]
    rivals = [name for name in close if not sample.implies(chosen, name)]
    rival = max(rivals, key=first.__getitem__, default=None)
    return Grouping(chosen, is_close, rival, has_repeats, sample.mimics_series(chosen))


def _by_times(snapshot: Snapshot, names: list[str], times: Ints | None) -> tuple[list[str], bool]:
    """The columns under which times stop repeating, and whether most times repeat all the same."""
    if times is None:
        return [], False
    timed = times != NO_TIME
    moments = number_rows([pa.array(times := times[timed])])[0]
    if count(moments) >= 0.8 * (size := len(moments)):
        return [], False
    cells = snapshot.to_table(names) if names else {}
    labels = {name: labels_of(cells[name])[timed] for name in names}
    labels = {name: own for name, own in labels.items() if 1 < count(own) <= size / 2}

    chosen: list[str] = []
    pairs = moments
    while len(chosen) < _MOST_GROUP_COLUMNS and count(pairs) < 0.95 * size:
        tries = {name: combined(pairs, own) for name, own in labels.items()}
        fitting = [
            name
            for name in labels
            if count(tries[name]) > 1.3 * count(pairs)
            and _are_series(
                name, combined(*(labels[n] for n in [*chosen, name])), tries[name], times
            )
        ]
        if not fitting:
            break
        best = max(fitting, key=lambda name: (count(tries[name]), -CONTRAST[owner_of(name)]))
        chosen, pairs = [*chosen, best], tries[best]
    return (chosen, False) if count(pairs) >= 0.95 * size else ([], 2 * count(moments) < size)


def _are_series(name: str, groups: Labels, pairs: Labels, times: Ints) -> bool:
    """Chance alone parts equal times among many groups, but leaves each few and uneven times."""
    if 2 * count(groups) > len(groups):
        return False
    if owner_of(name) in ("quantity", "source"):
        return True
    if count(pairs) > 0.7 * count(groups) * len(pa.array(times).unique()):
        return True
    rows = np.unique(pairs, return_index=True)[1]
    rows = rows[np.argsort(times[rows], kind="stable")]
    return len(rows) >= FEWEST_ROWS * count(groups) and Split(groups[rows]).is_regular(times[rows])
