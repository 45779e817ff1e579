"""Cycles in a series: which are worth trying, and what other cycles hold at the same phase."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import DAY, Floats, Ints, Mask
from . import grouped

WEEK = 7 * DAY
YEAR = 365.2425 * DAY
CALENDAR: dict[str, float] = {"daily": DAY, "weekly": WEEK, "yearly": YEAR}
FEWEST_CYCLES = 4
"""With fewer, one wrong reading would echo in the others."""

_SEARCHED = 1 << 14
"""The number of time steps, from a group's start, in which its own cycle is looked for."""


def usual_intervals(times: Ints, offsets: Ints) -> Floats:
    """Each group's median of the `times` from one reading to a later one."""
    [usual] = grouped.quantiles(times.astype(float), offsets, times > 0, 0.5)
    return np.nan_to_num(usual, nan=1)


def is_testable(period: Floats | float, sizes: Ints, interval: Floats) -> Mask:
    """Whether groups of these sizes see enough cycles, and enough of each."""
    return (period >= 1.9 * interval) & (sizes * interval >= 0.95 * FEWEST_CYCLES * period)


def phases(elapsed: Floats, offsets: Ints, period: Floats, interval: Floats) -> tuple[Ints, Ints]:
    """Each row's slot in its group's cycle, and the groups' numbers of slots."""
    slots = np.clip(np.nan_to_num(np.round(period / interval)), 1, np.diff(offsets) + 1)
    each_slots = grouped.each(slots, offsets)
    turns = elapsed / grouped.each(np.nan_to_num(period, nan=np.inf), offsets) + 0.5 / each_slots
    slot = np.minimum((turns - np.floor(turns)) * each_slots, each_slots - 1)
    return slot.astype(np.int64), slots.astype(np.int64)


def since_start(time: Ints, offsets: Ints) -> Floats:
    start = grouped.reduce(np.minimum, time, offsets)
    return time - grouped.each(start, offsets)


def middle_of_others(
    values: NDArray[Any], low: NDArray[Any], middle: NDArray[Any], high: NDArray[Any]
) -> NDArray[Any]:
    """The median of a set less one of its `values`, from the median and the two values around it.

    Leaving it out matters: among few readings, it would often be its own median.
    """
    return middle + (low - np.minimum(np.maximum(values, low), high) + high - middle) / 2


def middles(values: NDArray[Any], offsets: Ints) -> list[Floats]:
    """Each group's median, between the nearest values below and above it."""
    ordered, sizes = grouped.sort(values, offsets), np.diff(offsets)
    below = np.maximum(sizes // 2 - 1, 0) / np.maximum(sizes - 1, 1)
    return [grouped.quantile(ordered, offsets, share) for share in (below, 0.5, 1 - below)]


def strongest_periods(
    signal: NDArray[Any], elapsed: Floats, offsets: Ints, interval: Floats
) -> Floats:
    """The lag at which each group's centred, bounded `signal` best repeats itself.

    NaN if there is none, or if it is one of the CALENDAR, which are tried anyway.
    """
    slot = (elapsed / grouped.each(interval, offsets) + 0.5).astype(np.int64)
    signal, starts = grouped.select(signal, offsets, slot < _SEARCHED)
    slot, group = slot[slot < _SEARCHED], grouped.numbers(starts)
    lengths = grouped.reduce(np.maximum, slot, starts, empty=0) + 1
    usable = (lengths >= 2 * FEWEST_CYCLES) & (lengths <= 10 * np.diff(starts))
    widths = np.where(usable, 2 ** np.ceil(np.log2(1.5 * lengths)), 0).astype(np.int64)
    lags = np.full(len(interval), np.nan)
    for width in np.unique(widths[usable]):
        alike = widths == width
        rows = alike[group]
        grid = np.zeros((alike.sum(), width), np.float32)
        grid[(np.cumsum(alike) - 1)[group[rows]], slot[rows]] = signal[rows]
        autocorrelation = np.fft.irfft(np.abs(np.fft.rfft(grid)) ** 2)[:, : width // 3]
        lags[alike] = _best_lags(autocorrelation / autocorrelation[:, :1], lengths[alike, None])
    periods: Floats = lags * interval
    is_calendar = np.isclose(periods[:, None], list(CALENDAR.values()), rtol=0.015).any(axis=1)
    return np.where(is_calendar, np.nan, periods)


def _best_lags(autocorrelation: Floats, lengths: Floats) -> Floats:
    """Takes a line of autocorrelations a group."""
    lag = np.arange(autocorrelation.shape[1])
    past_first_dip = np.maximum.accumulate(autocorrelation < 0, axis=1)
    peaks = np.where(past_first_dip & (lag <= lengths / FEWEST_CYCLES), autocorrelation, 0)
    strength = peaks.max(axis=1, keepdims=True)
    found = (strength > np.minimum(0.1 + 2.5 / np.sqrt(lengths), 0.5))[:, 0]
    best = peaks[found].argmax(axis=1, keepdims=True).astype(float)
    # A period need not be a whole number of steps. Its later multiples tell the fraction.
    autocorrelation, lengths, multiple = (
        autocorrelation[found] / (lengths[found] - lag).clip(1),
        lengths[found],
        2,
    )
    while (fits := (multiple + 0.25) * best < np.minimum(lengths / 2, len(lag))).any():
        near = np.abs(lag - multiple * best) <= best / 4
        top = np.where(near, autocorrelation, 0)
        top = np.maximum(top - top.max(axis=1, keepdims=True) / 2, 0)
        peak = (top * lag).sum(axis=1, keepdims=True) / top.sum(axis=1, keepdims=True)
        best, multiple = np.where(fits & (peak > 0), peak / multiple, best), multiple * 2
    whole = np.abs(best - best.round()) * lengths < np.maximum(best, 0.03 * best**2)
    lags = np.full(len(found), np.nan)
    lags[found] = np.where(whole, best.round(), best)[:, 0]
    return lags
