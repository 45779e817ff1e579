"""Each column's median and spread."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ...model.wording import number
from .comparison import FEW_ROWS, Comparison, Departure

_LEVEL_SHARE, _SPREAD_FACTOR = 0.1, 2
"""The smallest changes that count."""
_FLAT = -700
"""Stands in for the logarithm of no spread."""


def levels(it: Comparison) -> Iterator[Departure]:
    at = it.layout.of("level")
    if not len(at):
        return
    spreads = np.array([it.layout.beside(place, "spread")[0] for place in at.tolist()])
    has_moved, usual = _moves(it, at, it.past[-28:, spreads])
    for place, before in it.worth_telling(at, has_moved, usual):
        if not it.is_continuous(place, abs(it.now[place] - before)):
            yield _told(it, place, "median", before)
    has_widened, usual = _widenings(it, spreads)
    for place, before in it.worth_telling(spreads, has_widened & ~has_moved, usual):
        if not it.is_continuous(place):
            yield _told(it, place, "spread", before)


def _moves(it: Comparison, at: Ints, spreads: Floats) -> tuple[Mask, Floats]:
    now, rows = it.now[at], it.now[it.layout.rows[at]]
    off, usual, noise = it.distance(now, it.past[:, at])
    width = (1 + 4 / np.sqrt(rows)) * np.nanmedian(spreads, axis=0)
    width = np.where(width > 0, width, np.fmax(np.abs(usual) / 2, np.nanmax(spreads, axis=0)))
    # The range that it wanders in, but for an accepted shift of long ago.
    whole, lately = (
        np.ptp(np.nanquantile(past, [0.1, 0.9], axis=0), axis=0)
        for past in (it.past[:, at], it.past[-8:, at])
    )
    least = np.maximum.reduce(
        [noise, width, _LEVEL_SHARE * np.abs(usual), np.fmin(whole, 3 * lately)]
    )
    # A few rows have a level only to within an order of magnitude.
    is_sure = (rows >= FEW_ROWS) | ((np.abs(np.log10(now / usual)) > 1) & (usual * now != 0))
    return (np.abs(off) > least * it.room(at)) & (least > 0) & is_sure, usual


def _widenings(it: Comparison, at: Ints) -> tuple[Mask, Floats]:
    past, rows = np.log(it.past[:, at]), it.now[it.layout.rows[at]]
    off, usual, noise = it.distance(np.log(it.now[at]).clip(_FLAT), past.clip(_FLAT))
    is_off = np.abs(off) > np.maximum(np.log(_SPREAD_FACTOR) + 4 / np.sqrt(rows), noise) * it.room(
        at
    )
    # A column that is often flat, like rain, has no usual spread to depart from.
    is_off &= ~np.isinf(past).any(axis=0) & (rows >= 2 * FEW_ROWS)
    has_just_begun = it.is_filling and it.rows < it.past_rows[-1] / 2
    return is_off & ((off > 0) | (not has_just_begun)), np.exp(usual)


def _told(it: Comparison, at: int, measure: str, usual: float) -> Departure:
    column, now = it.layout.keys[at][1], number(it.now[at], 4)
    return it.told(at, f"The {measure} of '{column}' is {now}, against {number(usual, 4)} usually.")
