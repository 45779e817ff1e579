"""One period's measures beside those of the normal periods before it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...model.arrays import Floats, Ints, Mask
from ...stages.measures import ROWS, SHARE_OF, Key

FEWEST = 3
"""Earlier periods or batches to judge by."""
FEW_ROWS = 8
"""Fewer may just fail to come."""
_NOISE_WIDTHS = 5
_STEP_QUARTILE = 1.63
"""Of the size of a step between two standard normal values."""
_IN_GROUP = 1.5
"""Groups are many, so each needs so many times the change."""


class Departure(NamedTuple):
    what: str
    """The measure and its value, by which an acceptance knows it again."""
    sentence: str
    column: str = ""
    """The one that it spoils as history. Empty for all."""


class Distance(NamedTuple):
    off: Floats
    """From the nearest believable level. NaN without enough history."""
    usual: Floats
    noise: Floats
    """How far off it may be by chance."""


class Layout:
    """Where each measure is among the columns of a frame of measures."""

    def __init__(self, columns: pd.Index) -> None:
        self.keys: list[Key] = list(columns)
        self.places = {key: at for at, key in enumerate(self.keys)}
        self.is_group = np.array([bool(group) for group, _, _ in self.keys])
        self.rows = np.array(
            [self.places.get((group, "", "rows"), -1) for group, _, _ in self.keys]
        )
        self._kinds: dict[str, list[int]] = {}
        for at, (_, _, kind) in enumerate(self.keys):
            self._kinds.setdefault(SHARE_OF if kind.startswith(SHARE_OF) else kind, []).append(at)

    def of(self, kind: str) -> Ints:
        return np.array(self._kinds.get(kind, []), np.int64)

    def beside(self, at: int, *kinds: str) -> list[int]:
        """Other measures of the same group and column. None unless it has them all."""
        keys = [(*self.keys[at][:2], kind) for kind in kinds]
        return [self.places[key] for key in keys] if self.places.keys() >= set(keys) else []


@dataclass
class Comparison:
    layout: Layout
    now: Floats
    past: Floats
    """Oldest first."""
    phases: Ints | None = None
    """Each one's place in the week or day, where 0 is the judged period's. None for batches."""
    is_filling: bool = False
    weeks: Ints | None = None
    """The same in the week, where `phases` go by the day for want of history."""

    @property
    def rows(self) -> float:
        return float(self.now[self.layout.places[ROWS]])

    @property
    def past_rows(self) -> Floats:
        return self.past[:, self.layout.places[ROWS]]

    @cached_property
    def alike(self) -> Mask:
        return np.ones(len(self.past), bool) if self.phases is None else self.phases == 0

    @cached_property
    def comparable(self) -> Floats:
        """The earlier periods that have rows: the alike ones, if there are enough."""
        filled = self.past_rows > 0
        return self.past[filled & self.alike if (filled & self.alike).sum() >= FEWEST else filled]

    @property
    def expects_rows(self) -> bool:
        # Until a week has gone by, a table that ever rests may have days off.
        is_alike = self.alike if self.weeks is None or self.past_rows.all() else self.weeks == 0
        rows = self.past_rows[is_alike][-8:]
        if not len(rows) or (rows > 0).mean() <= 0.8:
            return False
        return bool(np.median(rows) >= FEW_ROWS or (len(rows) >= FEWEST and np.ptp(rows) == 0))

    def room(self, at: Ints) -> Floats:
        """A factor on the limits of these measures. Infinite for groups that come and go."""
        rows = np.nan_to_num(self.comparable[:, self.layout.rows[at]])
        low, usual = np.quantile(rows, [0.1, 0.5], axis=0) if rows.size else np.zeros((2, len(at)))
        in_group = np.where(low > usual / 2, _IN_GROUP, np.inf)
        has_just_begun = self.is_filling and self.rows < 0.75 * np.median(
            self.comparable[:, self.layout.places[ROWS]]
        )
        return np.where(self.layout.is_group[at], in_group, 1.0) * (1 + has_just_begun)

    def distance(self, now: Floats, past: Floats) -> Distance:
        """The usual level, the last one and its trend are all believable, weekday by weekday."""
        known = count = np.isfinite(past).sum(axis=0)
        seen = past  # with no calendar to go by, any level may recur
        if (
            self.phases is not None
            and (alike := np.isfinite(past[self.alike]).any(axis=1).sum()) >= FEWEST
        ):
            habits = pd.DataFrame(past).groupby(self.phases).median()
            past = past - np.nan_to_num((habits.loc[self.phases] - habits.loc[0]).to_numpy())
            seen, count = past[:0], known * (1 - 1 / alike) ** 2
        carried = pd.DataFrame(past).ffill().to_numpy()
        steps = np.diff(carried, axis=0) + 0 * past[1:]
        trend = np.nan_to_num(np.nanmedian(steps, axis=0))
        sigma = np.nanquantile(np.abs(steps - trend), 0.75, axis=0) / _STEP_QUARTILE
        usual = np.nanmedian(carried[-8:], axis=0)
        offs = now - np.vstack([usual, carried[-1], carried[-1] + trend, seen])
        nearest = offs[np.nan_to_num(np.abs(offs), nan=np.inf).argmin(axis=0), np.arange(len(now))]
        return Distance(
            np.where(known >= FEWEST, nearest, np.nan),
            usual,
            _NOISE_WIDTHS * sigma * (1 + 3 / count),
        )

    def is_continuous(self, at: int, change: float = 0) -> bool:
        """Whether the column has come there by small steps, as a river in flood does."""
        if not (places := self.layout.beside(at, "first", "last", "step", "swing")):
            return False
        first, last, step, swing = places
        before = self.past[~np.isnan(self.past[:, last]), last][-1:]
        seam = np.abs(self.now[first] - before).sum()
        whole = np.maximum(self.now[swing] + seam, change)
        return bool(len(before) and np.maximum(seam, self.now[step]) < whole / 2)

    def worth_telling(self, at: Ints, is_off: Mask, usual: Floats) -> Iterator[tuple[int, float]]:
        """Those that are off, but for many groups that only share what the whole table shows."""
        keys, is_group = self.layout.keys, self.layout.is_group
        whole = {keys[it][1:] for it in at[is_off & ~is_group[at]].tolist()}
        groups = Counter(keys[it][1:] for it in at[is_off & is_group[at]].tolist())
        for place, value in zip(at[is_off].tolist(), usual[is_off].tolist(), strict=True):
            if not (is_group[place] and keys[place][1:] in whole and groups[keys[place][1:]] > 1):
                yield place, value

    def told(self, at: int, sentence: str) -> Departure:
        group, column, kind = self.layout.keys[at]
        sentence = f"In {group}, {sentence[0].lower()}{sentence[1:]}" if group else sentence
        return Departure(f"{kind} {self.now[at]:.2g} {column} {group}", sentence, column)
