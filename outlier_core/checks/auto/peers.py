"""A group that steps or drifts away from the others that it used to follow."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...stats import cycles, grouped
from ...stats.lines import fit_lines
from ...stats.readings import Peers, Readings
from ...stats.tails import WIDEST_GAP
from .flags import LOWEST_CUTOFF, Flags, runs_of
from .noise import densest

FEWEST_PEERS, FEWEST_ROWS = 3, 100
_SPARSEST = 8
"""At least one slot of the grid in so many must be filled."""
_EARLY = 0.25
"""A group's first rows, which show how it follows the others."""
_FOLLOWS = 0.7
_BLOCKS = 40
"""Each group's time is cut into so many blocks, whose medians are free of spikes."""


@dataclass(frozen=True)
class Panel:
    """The peers on one grid of time, each measured from its median in its interquartile range."""

    peers: Peers
    interval: float
    first: int
    """The grid's first slot since 1970."""
    values: Floats
    """A line for each peer."""

    @classmethod
    def of(cls, readings: Readings) -> "Panel | None":
        """None if there are no peers, or their times have too little in common."""
        if readings.peers is None or readings.period:
            return None
        peers = readings.peers.readings
        offsets, time = peers.offsets, peers.moments
        interval = float(np.median(cycles.usual_intervals(grouped.steps(time, offsets), offsets)))
        slots = np.round(time / interval).astype(np.int64)
        first, count = int(slots.min()), int(np.ptp(slots)) + 1
        if _SPARSEST * len(peers) < count * (len(offsets) - 1):
            return None
        low, median, high = grouped.quantiles(peers.values, offsets, None, 0.25, 0.5, 0.75)
        values = np.full((len(offsets) - 1, count + 1), np.nan)
        scaled = (peers.values - grouped.each(median, offsets)) / grouped.each(high - low, offsets)
        values[grouped.numbers(offsets), slots - first] = np.where(
            np.isfinite(scaled), scaled, np.nan
        )
        return cls(readings.peers, interval, first, values)

    def columns(self, time: Ints) -> Ints:
        """Where these times are in `values`. The last column is empty, for those that it lacks."""
        at, empty = (
            np.round(time / self.interval).astype(np.int64) - self.first,
            self.values.shape[1] - 1,
        )
        return np.where((at >= 0) & (at < empty), at, empty)

    def consensus(self) -> Floats:
        ordered, count = np.sort(self.values, axis=0), np.isfinite(self.values).sum(axis=0)
        middles = (
            np.take_along_axis(ordered, at[None], 0)[0] for at in ((count - 1) // 2, count // 2)
        )
        return np.where(count >= FEWEST_PEERS, sum(middles) / 2, np.nan)


def drifts(readings: Readings, panel: Panel | None, cutoff: float) -> Flags:
    if panel is None or np.diff(readings.offsets).max(initial=0) < FEWEST_ROWS:
        return Flags.of()
    consensus = panel.consensus()
    peers = panel.peers.readings
    own = others = _Departures.of(readings, consensus[panel.columns(readings.moments)])
    if not (
        np.array_equal(peers.offsets, readings.offsets)
        and np.array_equal(peers.values, readings.values)
    ):
        others = _Departures.of(peers, consensus[panel.columns(peers.moments)])
    followers = others.largest[~np.isnan(others.largest)]
    if len(followers) < FEWEST_PEERS - 1 or 2 * len(followers) < len(others.largest):
        return Flags.of()
    # How far groups part from each other anyway, and how far this one did at first.
    limits = WIDEST_GAP * np.maximum(
        np.quantile(followers, 0.5, method="lower") * own.spread, own.early
    )

    group = grouped.numbers(own.blocks)
    far = np.flatnonzero(np.abs(own.medians) > LOWEST_CUTOFF * limits[group])
    edges, found = runs_of(far, own.blocks), []
    for first, last in zip(far[edges[:-1]].tolist(), far[edges[1:] - 1].tolist(), strict=True):
        peak = max(own.medians[first : last + 1], key=abs)
        low, high = readings.offsets[group[first] : group[first] + 2]
        away = np.sign(peak) * own.residuals[low:high]
        level = min(abs(peak) / 2, limits[group[first]] / 2)
        start, end = densest(away > level, around=own.starts[first] - low + 1)
        is_step = np.nanmedian(away[start : start + (end - start) // 10 + 1]) > abs(peak) * 2 / 3
        found.append((low + start, end - start, peak, limits[group[first]], is_step))
    first, length, peak, limit, is_step = np.array(found).reshape(-1, 5).T
    reasons = wording.sentences(
        "For {:,.0f} rows this group {} {} the others, by as much as {}, where up to {} is normal.",
        length,
        wording.sides(is_step, "steps", "drifts"),
        wording.sides(peak),
        wording.rounded(np.abs(peak), cutoff * limit),
        wording.rounded(cutoff * limit, np.abs(peak), digits=2),
    )
    causes = wording.sides(is_step, "inconsistent", "drift")
    flags = Flags.of_stretches(
        first.astype(np.int64),
        length.astype(np.int64),
        score=peak / limit,
        cause=causes,
        grade="suspect",
        reason=reasons,
    )
    return flags.changed(
        slice(None), expected=readings.values[flags.rows] - own.residuals[flags.rows]
    )


@dataclass(frozen=True)
class _Departures:
    """From the line by which each group first followed the consensus. NaN if it never did."""

    residuals: Floats
    blocks: Ints
    starts: Ints
    medians: Floats
    spread: Floats
    early: Floats
    """Each group's largest median in its first rows."""
    largest: Floats
    """And in all of them, as a share of its spread."""

    @classmethod
    def of(cls, readings: Readings, consensus: Floats) -> "_Departures":
        offsets, sizes = readings.offsets, np.diff(readings.offsets)
        is_early = grouped.places(offsets) < grouped.each(_EARLY * sizes, offsets)
        slope, intercept, correlation = fit_lines(
            consensus, readings.values, offsets, is_early & ~np.isnan(consensus)
        )
        slope[~(correlation >= _FOLLOWS) | (sizes < FEWEST_ROWS)] = np.nan
        residuals = (
            readings.values
            - grouped.each(slope, offsets) * consensus
            - grouped.each(intercept, offsets)
        )

        blocks = grouped.offsets_of(np.where(np.isnan(slope), 0, np.minimum(sizes // 8, _BLOCKS)))
        group, count = grouped.numbers(blocks), grouped.each(np.diff(blocks), blocks)
        starts, ends = (
            offsets[group] + sizes[group] * (grouped.places(blocks) + by) // count for by in (0, 1)
        )
        inside = residuals[grouped.ranges(starts, ends - starts)]
        [medians] = grouped.quantiles(
            inside, grouped.offsets_of(ends - starts), ~np.isnan(inside), 0.5
        )
        early, largest = (
            grouped.reduce(np.fmax, np.abs(medians) * it, blocks) for it in (is_early[ends - 1], 1)
        )
        return cls(residuals, blocks, starts, medians, slope, early, largest / slope)
