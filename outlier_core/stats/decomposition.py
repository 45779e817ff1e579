"""A series as a robust trend plus one profile for each of its cycles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from . import batches, cycles, grouped
from .readings import Readings
from .scale import robust_spread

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
            left = self._residual_size(self.expect(both))
            # The first cycle is set against a trend that is too stiff to follow it.
            rival = least.copy()
            if (first := np.isinf(least)).any():
                rival[first] = self._residual_size(self.expect([], self._block(both)))[first]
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
            for profile, phase in zip(profiles, phases, strict=True):
                rest = self.values - trend - profiles.sum(axis=0) + profile
                profile[:] = _profile(rest, phase, without_own=last_turn)
            if not last_turn:
                trend = self._trend(self.values - profiles.sum(axis=0), block)
        return trend + profiles.sum(axis=0)

    def _residual_size(self, expected: Floats) -> Floats:
        sizes = np.sqrt(np.abs(self.values - expected))
        return grouped.means(*grouped.select(sizes, self.offsets, self.learn))

    def _block(self, periods: list[Floats]) -> Floats:
        """The time that one point of the trend stands on: whole cycles, so none shows in it."""
        longest = np.fmax.reduce([self.interval * np.nan, *periods])
        whole = longest * np.ceil(_SHORTEST_BLOCK * self.interval / longest)
        return np.where(np.isnan(whole), _PLAIN_BLOCK * self.interval, whole)

    def _phases(self, period: Floats) -> "_Phases":
        # Readings fall all over a cycle that is no whole number of them, so finer slots fit closer.
        per_cycle = period / self.interval
        is_loose = (per_cycle % 1 > 0) & (period != cycles.YEAR)
        slot_time = self.interval / np.where(
            is_loose, np.clip(self.sizes / per_cycle / 12, 1, 4), 1
        )
        slot, slots = cycles.phases(self.elapsed, self.offsets, period, slot_time)
        starts, used = grouped.offsets_of(slots), grouped.each(~np.isnan(period), self.offsets)
        slot += grouped.each(starts[:-1], self.offsets)
        learnt, _ = grouped.select(slot, self.offsets, self.learn)
        order = grouped.regroup(learnt)[0]
        rows = order if self.learn is None else np.flatnonzero(self.learn)[order]
        return _Phases(
            slot, rows, grouped.offsets_of(np.bincount(learnt, minlength=starts[-1])), used
        )

    def _trend(self, rest: Floats, block: Floats) -> Floats:
        """A line through the medians of blocks of time, on which one odd block leaves no mark."""
        rows, offsets = grouped.select(np.arange(len(rest)), self.offsets, self.learn)
        learnt = slice(None) if self.learn is None else rows  # a slice copies nothing
        end = grouped.reduce(np.maximum, self.elapsed[learnt], offsets) + self.interval
        last = np.maximum(np.nan_to_num(np.floor(end / block + 1e-9)) - 1, 0)
        number = np.minimum(
            np.floor(self.elapsed / grouped.each(block, self.offsets)),
            grouped.each(last, self.offsets),
        )
        opens = grouped.steps(number[learnt], offsets) > 0
        opens[grouped.firsts(offsets)] = True
        blocks = np.append(np.flatnonzero(opens), len(rows))
        knots = grouped.offsets_of(grouped.counts(opens, offsets))
        if len(blocks) == 1:
            return np.zeros(len(rest))
        when, level = (
            grouped.means(self.elapsed[learnt], blocks),
            grouped.medians(rest[learnt], blocks),
        )
        inner = (grouped.places(knots) > 0) & (np.roll(grouped.places(knots), -1) > 0)
        level = np.where(inner, np.median([np.roll(level, by) for by in (-1, 0, 1)], axis=0), level)

        block_starts = rows[blocks[:-1]]

        def line(part: slice) -> Floats:
            own, elapsed = batches.offsets_in(part, self.offsets), self.elapsed[part]
            first, final = (grouped.each(edge, own) for edge in (knots[:-1], knots[1:] - 1))
            knot = np.searchsorted(block_starts, np.arange(part.start, part.stop), "right") - 1
            knot -= elapsed < when[knot]
            left = np.maximum(np.minimum(knot, final - 1), first).clip(max=len(when) - 1)
            right = np.minimum(left + 1, final)
            along = np.nan_to_num((elapsed - when[left]) / (when[right] - when[left])).clip(-1, 2)
            return level[left] + along * (level[right] - level[left])

        return batches.by_rows(line, len(rest))


class _Phases(NamedTuple):
    slot: Ints
    """Each row's place in its cycle, numbered through all groups."""
    rows: Ints
    """The rows to learn from, by slot."""
    offsets: Ints
    used: Mask
    """Whether the row's group has this cycle."""


def _profile(rest: Floats, phases: _Phases, without_own: bool) -> Floats:
    slot, rows, offsets, used = phases
    low, middle, high = map(np.nan_to_num, cycles.middles(rest[rows], offsets))
    if not without_own:
        return middle[slot] * used
    is_in_profile = np.zeros(len(rest), bool)
    is_in_profile[rows] = grouped.each(np.diff(offsets) >= cycles.FEWEST_CYCLES, offsets)

    def of_others(part: slice) -> Floats:
        at = slot[part]
        others = cycles.middle_of_others(rest[part], low[at], middle[at], high[at])
        return np.where(is_in_profile[part], others, middle[at]) * used[part]

    return batches.by_rows(of_others, len(rest))
