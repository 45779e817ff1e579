"""Fixes that no feasible path includes."""

from typing import Literal

import numpy as np

from ...model.arrays import Ints
from ...model.fields import Positive
from ...stats import grouped, sphere
from ...stats.readings import Readings
from ..base import Check, Explanation, Verdict
from ..scoring import beyond, tally, too_few
from .track import HOUR, Track


class GeoSpeed(Check):
    """Keeps the longest path that stays under a speed, and flags the fixes left out.

    The score is the speed in km/h that a fix needs.

    Example: `{method: geo_speed, max_kmh: 180}`.
    """

    judges = frozenset({"points"})
    uses_time = True
    needs_time = True

    method: Literal["geo_speed"] = "geo_speed"
    max_kmh: Positive
    """The highest believable speed."""

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        from ...stats.kernels import read_only
        from ...stats.kernels.feasible_path import longest_paths

        offsets = readings.offsets
        track = Track.of(readings, sphere.vectors(readings.values))
        xyz, time, tick, starts = map(read_only, (track.xyz, track.time, track.tick, offsets))
        path = track.path(longest_paths(xyz, time, tick, starts, self.max_kmh / HOUR))
        alone = np.diff(offsets) < 2
        score = np.where(grouped.each(alone, offsets), np.nan, path.kmh(np.arange(len(readings))))

        def explain(rows: Ints) -> Explanation:
            return path.explain(rows, np.full(len(rows), self.max_kmh))

        flagged, untested = beyond(score, self.max_kmh), tally(offsets, {too_few(2): alone})
        return Verdict(score, flagged, path.band, explain, self.max_kmh, untested=untested)
