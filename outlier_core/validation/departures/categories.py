"""A common value of a text column that vanishes, and a new one that floods in."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Ints
from ...model.finding import indices
from ...model.wording import share
from ...stages.measures import SHARE_OF
from .comparison import FEW_ROWS, FEWEST, Comparison, Departure

_RARE, _COMMON, _FLOOD = 0.01, 0.1, 0.3


def values(it: Comparison) -> Iterator[Departure]:
    at = it.layout.of(SHARE_OF)
    columns = np.array([it.layout.keys[place][1] for place in at.tolist()], object)
    for column, own in indices(columns).items():
        yield from _of_column(it, column, at[own])


def _of_column(it: Comparison, column: str, at: Ints) -> Iterator[Departure]:
    past, now = it.past[it.past_rows > 0][:, at], np.nan_to_num(it.now[at])
    past = np.nan_to_num(past[~np.isnan(past).all(axis=1)])
    if len(past) < FEWEST or not now.any():
        return
    # In a column of batch names or dates, new values flood in all the time.
    is_novel = (past[1:] > _FLOOD / 2) & (np.maximum.accumulate(past)[:-1] < _RARE)
    if is_novel.any(axis=1).mean() > 0.15:
        return
    low, high = past.min(axis=0), past.max(axis=0)
    is_gone = (
        (low >= (0.5 if it.is_filling else _COMMON)) & (now < low / 10) & (low * it.rows > FEW_ROWS)
    )
    is_new = (
        (now >= max(_FLOOD, 2 * (high - low).max())) & (high < _RARE) & (now * it.rows > FEW_ROWS)
    )
    for own in np.flatnonzero(is_gone | is_new).tolist():
        value = it.layout.keys[at[own]][2].removeprefix(SHARE_OF)
        shares = (
            f"{share(now[own], 1)} of the rows, against {share(float(np.median(past[:, own])), 1)}"
        )
        yield it.told(at[own], f"'{column}' is '{value}' in {shares} usually.")
