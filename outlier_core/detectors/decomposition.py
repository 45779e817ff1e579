"""A series as a robust trend plus one profile for each of its cycles."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Mask
from . import cycles, grouped
from .base import Readings
from .modified_zscore import robust_spread

_SHORTEST_BLOCK, _PLAIN_BLOCK = 4, 15
"""The rows that one point of the trend stands on, at the least, and where there is no cycle."""
_GAIN = 0.98
"""A period that is not stated must leave less than this share of what was unexplained."""


@dataclass(frozen=True)
class Decomposition:
    """A period is one number a group, in microseconds or rows. NaN where the group lacks it."""

    values: Floats
    offsets: Ints
    learn: Mask | None
    elapsed: Floats
    interval: Floats
    sizes: Ints

    @classmethod
    def of(cls, readings: Readings) -> "Decomposition":
        offsets, learn = readings.offsets, readings.learn
        clock = readings.clock
        learnt, starts = grouped.select(clock, offsets, learn)
        interval = cycles.usual_intervals(grouped.steps(learnt, starts), starts)
        elapsed = cycles.since_start(clock, offsets)
        return cls(readings.values, offsets, learn, elapsed, interval, readings.learnt_sizes())

    def find_periods(self) -> dict[str, Floats]:
        """Tries the series' own cycle and the calendar's, and keeps those that help."""
        tried: dict[str, Floats | float] = {"a cycle of its own": self._own_periods()}
        tried |= {f"a {name} cycle": period for name, period in cycles.CALENDAR.items()}
        kept: dict[str, Floats] = {}
        least = np.full(len(self.sizes), np.inf)
        for name, length in tried.items():
            period = np.where(cycles.is_testable(length, self.sizes, self.interval), length, np.nan)
            if np.isnan(period).all():
                continue
            both = [*kept.values(), period]
            left = self._surprise(self.expect(both))
            # The first cycle is set against a trend that is too stiff to follow it.
            rival = least.copy()
            if (first := np.isinf(least)).any():
                rival[first] = self._surprise(self.expect([], self._block(both)))[first]
            helps = (left < _GAIN * rival) & (period > 0)
            kept[name], least[helps] = np.where(helps, period, np.nan), left[helps]
        return kept

    def _own_periods(self) -> Floats:
        rough = self._trend(self.values, self.sizes * self.interval / cycles.FEWEST_CYCLES)
        signal, offsets = grouped.select(self.values - rough, self.offsets, self.learn)
        signal = np.nan_to_num(signal / grouped.each(robust_spread(signal, offsets)[1], offsets))
        elapsed, _ = grouped.select(self.elapsed, self.offsets, self.learn)
        return cycles.strongest_periods(signal.clip(-2, 2), elapsed, offsets, self.interval)

    def expect(self, periods: list[Floats], block: Floats | None = None) -> Floats:
        """Fits the trend and each profile in turn to what the others leave."""
        block = self._block(periods) if block is None else block
        phases = [self._phases(period) for period in periods if not np.isnan(period).all()]
        profiles = np.zeros((len(phases), len(self.values)))
        trend = self._trend(self.values, block)
        for last_turn in (False, True):
            for profile, (phase, count, used) in zip(profiles, phases, strict=True):
                rest = self.values - trend - profiles.sum(axis=0) + profile
                profile[:] = self._profile(rest, phase, count, without_own=last_turn) * used
            if not last_turn:
                trend = self._trend(self.values - profiles.sum(axis=0), block)
        return trend + profiles.sum(axis=0)

    def _surprise(self, expected: Floats) -> Floats:
        sizes = np.sqrt(np.abs(self.values - expected))
        return grouped.means(*grouped.select(sizes, self.offsets, self.learn))

    def _block(self, periods: list[Floats]) -> Floats:
        """The time that one point of the trend stands on: whole cycles, so none shows in it."""
        longest = np.fmax.reduce([self.interval * np.nan, *periods])
        whole = longest * np.ceil(_SHORTEST_BLOCK * self.interval / longest)
        return np.where(np.isnan(whole), _PLAIN_BLOCK * self.interval, whole)

    def _phases(self, period: Floats) -> tuple[Ints, int, Mask]:
        # Readings fall all over a cycle that is no whole number of them, so finer slots fit closer.
        per_cycle = period / self.interval
        is_loose = (per_cycle % 1 > 0) & (period != cycles.YEAR)
        slot_time = self.interval / np.where(
            is_loose, np.clip(self.sizes / per_cycle / 12, 1, 4), 1
        )
        slot, slots = cycles.phases(self.elapsed, self.offsets, period, slot_time)
        starts, used = grouped.offsets_of(slots), grouped.each(~np.isnan(period), self.offsets)
        return slot + grouped.each(starts[:-1], self.offsets), starts[-1], used

    def _by_key(self, keys: Ints, count: int) -> tuple[Ints, Ints]:
        """The rows to learn from in order of their keys, and the offsets of all the keys."""
        rows, _ = grouped.select(np.arange(len(keys)), self.offsets, self.learn)
        sizes = np.bincount(keys[rows], minlength=count)
        return rows[grouped.regroup(keys[rows])[0]], grouped.offsets_of(sizes)

    def _profile(self, rest: Floats, phase: Ints, count: int, without_own: bool) -> Floats:
        rows, offsets = self._by_key(phase, count)
        low, middle, high = (
            np.nan_to_num(part)[phase] for part in cycles.middles(rest[rows], offsets)
        )
        if without_own:
            rows = rows[grouped.each(np.diff(offsets) >= cycles.FEWEST_CYCLES, offsets)]
            middle[rows] = cycles.middle_of_others(rest, low, middle, high)[rows]
        return middle

    def _trend(self, rest: Floats, block: Floats) -> Floats:
        """A line through the medians of blocks of time, on which one odd block leaves no mark."""
        rows, offsets = grouped.select(np.arange(len(rest)), self.offsets, self.learn)
        end = grouped.reduce(np.maximum, self.elapsed[rows], offsets) + self.interval
        last = np.maximum(np.nan_to_num(np.floor(end / block + 1e-9)) - 1, 0)
        number = np.minimum(
            self.elapsed // grouped.each(block, self.offsets), grouped.each(last, self.offsets)
        )
        opens = grouped.steps(number[rows], offsets) > 0
        opens[grouped.firsts(offsets)] = True
        blocks = np.append(np.flatnonzero(opens), len(rows))
        knots = grouped.offsets_of(grouped.counts(opens, offsets))
        if len(blocks) == 1:
            return np.zeros(len(rest))
        when, level = grouped.means(self.elapsed[rows], blocks), grouped.medians(rest[rows], blocks)
        inner = (grouped.places(knots) > 0) & (np.roll(grouped.places(knots), -1) > 0)
        level = np.where(inner, np.median([np.roll(level, by) for by in (-1, 0, 1)], axis=0), level)

        first, final = (grouped.each(edge, self.offsets) for edge in (knots[:-1], knots[1:] - 1))
        knot = np.searchsorted(rows[blocks[:-1]], np.arange(len(rest)), "right") - 1
        knot -= self.elapsed < when[knot]
        left = np.maximum(np.minimum(knot, final - 1), first).clip(max=len(when) - 1)
        right = np.minimum(left + 1, final)
        along = np.nan_to_num((self.elapsed - when[left]) / (when[right] - when[left])).clip(-1, 2)
        return level[left] + along * (level[right] - level[left])
