"""Judges a growing table period by period, each against the normal ones before it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..stages.measures import ROWS
from .departures import FEWEST, Comparison, Layout

_HISTORY, _SEASONS = 56, 5
"""A period is judged by so many before it, or by so many weeks if that is more."""
_LONGEST_HISTORY = 1000


@dataclass
class History:
    measures: pd.DataFrame
    """With a line for every period, also the empty ones."""
    seasons: Sequence[int]

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.measures.columns)

    @cached_property
    def _values(self) -> np.ndarray:
        return np.asarray(self.measures.to_numpy(float))

    def comparison(self, number: int, is_filling: bool) -> Comparison:
        numbers = self.measures.index.to_numpy()
        at = int(np.searchsorted(numbers, number))
        longest = min(max(_HISTORY, _SEASONS * max(self.seasons, default=0)), _LONGEST_HISTORY)
        past = np.flatnonzero(~np.isnan(self._normal[:at, self._layout.places[ROWS]]))[-longest:]
        known = [it for it in self.seasons if len(past) >= FEWEST * it]
        season, week = [*known, *self.seasons[-1:], 1][0], [*self.seasons, 1][0]
        ago = numbers[past] - number
        return Comparison(
            self._layout, self._values[at], self._normal[past], ago % season, is_filling, ago % week
        )

    def set_spoiled(self, number: int, columns: Collection[str]) -> None:
        """Later periods do not learn from these columns of this one. An empty name means all."""
        if (at := self.measures.index.get_indexer([number])[0]) >= 0:
            is_spoiled = (
                ["" in columns or key[1] in columns for key in self._layout.keys]
                if columns
                else False
            )
            self._normal[at] = np.where(is_spoiled, np.nan, self._values[at])

    def normal_before(self, number: int) -> int:
        return int(
            np.isfinite(self._normal[self.measures.index < number, self._layout.places[ROWS]]).sum()
        )

    @cached_property
    def _normal(self) -> np.ndarray:
        return self._values.copy()

    def rows(self, number: int) -> int:
        return int(
            self._values[self.measures.index.searchsorted(number), self._layout.places[ROWS]]
        )
