"""Whether something recurs by the calendar: nightly, weekly, at month ends, or each year."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import DAY, Floats, Ints, Mask, Texts
from ...stats.cycles import WEEK, YEAR
from ...stats.readings import Readings

SURE, LIKELY = 0.001, 0.05
"""How often a series with no calendar in it may seem to have one."""
_HOUR = DAY // 24


def recurrence(readings: Readings, starts: Ints, is_up: Mask, level: float = SURE) -> Texts:
    """How the departures that start in these rising rows recur, as in "each week", or "".

    One recurs if two in three other cycles have one to the same side at the same place, and chance
    would not put them there.
    """
    words = np.full(len(starts), "", object)
    if readings.local_time is None or len(starts) < 2:
        return words
    clock, group = readings.clock[starts], readings.group_of(starts)
    first, end = readings.offsets[group], readings.offsets[group + 1]
    span = (readings.clock[end - 1] - readings.clock[first]).astype(float)
    interval, side = span / (end - first - 1), 2 * group + is_up
    for name, period, least_reach, place in _cycles(clock):
        reach = np.maximum(least_reach, interval / 2)
        turns = side + place / period
        hits = _nearby(turns, reach / period, _leads(side, clock, reach)) - 1
        others = np.maximum(np.ceil(span / period - 0.5) - 1, hits).astype(np.int64)
        is_regular = (3 * hits > 2 * others) & (period > 6 * reach)
        if not is_regular.any():
            continue
        from scipy.special import pdtrc

        elsewhere = np.maximum(np.bincount(side)[side] - _nearby(turns, reach / period), 1)
        chance = pdtrc(hits - 1, others * elsewhere * 2 * reach / span)
        trials = np.maximum(elsewhere / (hits + 1), 1)
        words[is_regular & (chance * trials < level) & (words == "")] = name
    return words


def _cycles(clock: Ints) -> Iterator[tuple[str, float, float, Floats]]:
    """Each one's name, its length, how far a recurrence may stray, and the times' places in it."""
    yield "each day", DAY, _HOUR / 2, clock % float(DAY)
    yield "each week", WEEK, _HOUR, clock % float(WEEK)
    times = clock.view("datetime64[us]")
    month = times.astype("datetime64[M]")
    share = (times - month) / ((month + 1).astype(times.dtype) - month)
    yield "each month", YEAR / 12, 2.5 * DAY, share * YEAR / 12  # a weekend may shift it
    yield "each year", YEAR, WEEK, clock % float(YEAR)


def _leads(side: Ints, clock: Ints, reach: Floats) -> Mask:
    """Departures in quick succession count once."""
    order, is_lead = np.argsort(side, kind="stable"), np.ones(len(side), bool)
    is_lead[order[1:]] = (np.diff(side[order]) > 0) | (np.diff(clock[order]) > reach[order[1:]])
    return is_lead


def _nearby(turns: Floats, reach: Floats, counted: Mask | slice = np.s_[:]) -> Ints:
    """How many lie within reach of each. The whole part of `turns` says on which circle."""
    laid_out = 2 * np.floor(turns) + turns
    laps = np.sort(np.concatenate([laid_out[counted] + by for by in (-1, 0, 1)]))
    return np.searchsorted(laps, laid_out + reach, "right") - laps.searchsorted(laid_out - reach)
