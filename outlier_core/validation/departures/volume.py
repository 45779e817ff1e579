"""How many rows there are, when they come, and from which groups."""

from collections.abc import Iterator

import numpy as np

from ...model.wording import listed, share
from ...stages.measures import SLOTS
from .comparison import FEW_ROWS, FEWEST, Comparison, Departure

_FACTOR = 1.5
"""The smallest change that counts."""
_IDLE = 0.3
"""The least share of the usual rows whose times must be empty."""


def absence(it: Comparison) -> Iterator[Departure]:
    if it.expects_rows and not it.is_filling:
        usual = np.median(it.past_rows[it.alike][-4:])
        yield Departure("rows 0", f"There are no rows, against {usual:,.0f} usually.")


def counts(it: Comparison) -> Iterator[Departure]:
    at = it.layout.of("rows")
    off, usual, noise = it.distance(
        np.log(it.now[at]), np.log(np.where(it.past[:, at] > 0, it.past[:, at], np.nan))
    )
    least = np.maximum.reduce([noise, 4 / np.exp(usual / 2), np.full(len(at), np.log(_FACTOR))])
    is_off = (np.abs(off) > least * it.room(at)) & np.isfinite(off)
    is_off &= (off > 0) | (not it.is_filling and it.alike.any())
    for place, rows in it.worth_telling(at, is_off, np.exp(usual)):
        yield it.told(place, f"The row count is {it.now[place]:,.0f}, against {rows:,.0f} usually.")


def idle(it: Comparison) -> Iterator[Departure]:
    """The share of the usual rows that falls at times which are empty now."""
    slots = it.layout.beside(it.layout.of("rows")[0], *(f"slot {at}" for at in range(SLOTS)))
    past = it.comparable[:, slots]
    if not slots or it.is_filling or len(past) < FEWEST:
        return
    profile = (past / past.sum(axis=1, keepdims=True)).mean(axis=0)
    empty, usual = profile @ (it.now[slots] == 0), np.quantile((past == 0) @ profile, 0.9)
    by_chance = profile @ (1 - profile) ** min(it.rows, float(np.median(past.sum(axis=1))))
    if empty > _IDLE + 2 * max(usual, by_chance):
        sentence = f"It has no rows at the times that usually bring {share(empty, 1)} of them."
        yield Departure(f"rows idle {empty:.1f}", sentence)


def silent_groups(it: Comparison) -> Iterator[Departure]:
    """Groups that were always there. If such groups often drop out, a few are no news."""
    at = it.layout.of("rows")
    at = at[it.layout.is_group[at]]
    rows = np.nan_to_num(it.comparable[-10:, at])
    if len(rows) < FEWEST or not it.alike.any():
        return
    absences, usual = (rows == 0).sum(axis=0), np.median(rows, axis=0)
    so_far = min(it.rows / usual.sum(), 1) if it.is_filling else 1
    is_due = (usual * so_far >= FEW_ROWS) | ((np.ptp(rows, axis=0) == 0) & (so_far > 0.5))
    silent = at[(absences == 0) & is_due & np.isfinite(it.room(at)) & ~(it.now[at] > 0)]
    if len(silent) > 3 * (absences == 1).sum() / len(rows):
        names = [it.layout.keys[place][0] for place in silent.tolist()]
        yield Departure(f"silent {names[:50]}", f"Groups went silent: {listed(names, 10)}.")
