"""Speeds along the fixes of a track."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import DAY, SECOND, Floats, Ints, Mask
from ...stats import batches, grouped, sphere
from ...stats.readings import Band, Readings
from ..base import Explanation

HOUR = 3600 * SECOND
_TICKS = (1000, SECOND, 60 * SECOND, HOUR, DAY)


@dataclass(frozen=True)
class Track:
    readings: Readings
    xyz: Floats
    time: Ints
    tick: Ints
    """Each row's clock resolution: fixes with equal times may be that far apart."""

    @classmethod
    def of(cls, readings: Readings, xyz: Floats) -> "Track":
        tick = np.ones(len(readings.offsets) - 1, np.int64)
        for coarser in _TICKS:
            tick[grouped.counts(readings.clock % coarser > 0, readings.offsets) == 0] = coarser
        return cls(readings, xyz, readings.moments, grouped.each(tick, readings.offsets))

    def km(self, rows: Ints, others: Ints) -> Floats:
        def apart(part: slice) -> Floats:
            return sphere.km_between(self.xyz.take(rows[part], 0), self.xyz.take(others[part], 0))

        return batches.by_rows(apart, len(rows))

    def hours(self, rows: Ints, others: Ints) -> Floats:
        return np.maximum(np.abs(self.time[rows] - self.time[others]), self.tick[rows]) / HOUR

    def kmh(self, rows: Ints, others: Ints) -> Floats:
        return self.km(rows, others) / self.hours(rows, others)

    def path(self, kept: Mask) -> "Path":
        offsets, rows = self.readings.offsets, np.arange(len(kept))
        before = np.roll(np.maximum.accumulate(np.where(kept, rows, -1)), 1)
        after = np.roll(np.minimum.accumulate(np.where(kept, rows, len(kept))[::-1])[::-1], -1)
        has_before = (before >= grouped.each(offsets[:-1], offsets)) & (before < rows)
        has_after = (after < grouped.each(offsets[1:], offsets)) & (after > rows)
        return Path(self, np.where(has_before, before, rows), np.where(has_after, after, rows))


@dataclass(frozen=True)
class Path:
    """Each fix's nearest kept fixes. Where there is none, the fix stands in itself."""

    track: Track
    before: Ints
    after: Ints

    def kmh(self, rows: Ints) -> Floats:
        """The speed that the path would need to take in each fix."""

        def faster_leg(part: slice) -> Floats:
            at = rows[part]
            return np.maximum(*(self.track.kmh(at, side[at]) for side in (self.before, self.after)))

        return batches.by_rows(faster_leg, len(rows))

    def between(self, rows: Ints) -> Floats:
        """Where the path was at the rows' times. NaN past its ends."""
        before, after, track = self.before[rows], self.after[rows], self.track
        gone, left = track.hours(rows, before)[:, None], track.hours(rows, after)[:, None]
        xyz = (track.xyz[before] * left + track.xyz[after] * gone) / (gone + left)
        return np.where(((before < rows) & (rows < after))[:, None], xyz, np.nan)

    def band(self, rows: Ints) -> Band:
        expected = sphere.degrees(self.between(rows), self.track.readings, rows)
        return Band(expected, expected * np.nan, expected * np.nan)

    def explain(self, rows: Ints, most_kmh: Floats) -> Explanation:
        reasons = wording.sentences(
            "Passing through {} takes {} km/h, where this track allows {} km/h.",
            wording.places(self.track.readings.values[rows]),
            wording.rounded(self.kmh(rows)),
            wording.rounded(most_kmh),
        )
        return Explanation(["too_fast"] * len(rows), reasons)
