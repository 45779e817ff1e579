"""Distance to the nearest other points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...model.fields import Positive
from ...model.finding import codes_of
from ...stats import grouped, sphere
from ...stats.readings import Band, Readings
from ..base import Explanation
from ..scoring import Contextual, Fit, steps_around, tally, too_few, unknown_band

_GROUPS_APART_KM = 4 * sphere.RADIUS_KM
"""All groups share one search tree, laid out so far apart along a fourth axis."""
_SAME_PLACE_KM = 0.001
_FEWEST = 5


class GeoNeighbors(Contextual):
    """Flags points far from all others, however many clusters these form.

    Example: `{method: geo_neighbors, neighbors: 5, threshold: 5}`.
    Ramaswamy, Rastogi and Shim (2000), "Efficient algorithms for mining outliers from large data
    sets".
    """

    judges = frozenset({"points"})
    setting = "threshold"

    method: Literal["geo_neighbors"] = "geo_neighbors"
    neighbors: int = Field(5, ge=1, le=100)
    """Which neighbour's distance counts. Up to so many stray points together are still found."""
    threshold: Positive = 5
    """How many times further than for the loneliest ordinary points is too far."""

    def fit(self, readings: Readings) -> Fit:
        cloud = Cloud.of(readings, self.neighbors)
        wide = cloud.spacing_at(1 - cloud.rare).clip(_SAME_PLACE_KM)
        steps = steps_around(self.threshold, (2, 3, 4, 5, 7, 10, 20, 50))
        return cloud.fit(wide, self.threshold, steps)


@dataclass(frozen=True)
class Cloud:
    """Each group's points, and how far each is from its neighbours."""

    readings: Readings
    xyz: Floats
    tree: Any
    """Of the distinct places that are learnt from."""
    spacing: Floats
    """Each row's distance in km to its k-th neighbour in other places."""
    is_crowded: Mask
    """Whether the row shares its very place with k others, as at a station or a town's centroid."""

    @classmethod
    def of(cls, readings: Readings, neighbors: int) -> "Cloud":
        from pykdtree.kdtree import KDTree

        xyz, group = sphere.vectors(readings.values), grouped.numbers(readings.offsets)
        place, rows = _places(readings.values, group)
        count = np.bincount(place, readings.learn, len(rows)).astype(np.int64)
        spots = np.column_stack([xyz[rows], group[rows] * _GROUPS_APART_KM])
        tree = KDTree(spots[count > 0]) if count.any() else None
        # In a small group, the k-th neighbour would lie outside any cluster.
        wanted = np.clip(readings.learnt_sizes() // 4, 1, neighbors)[group[rows]]
        spacing, weights = np.zeros(len(rows)), np.append(count[count > 0], 0)
        for part in np.array_split(np.arange(len(rows)), len(rows) * neighbors // 2**21 + 1):
            chord, found = _query(tree, spots[part], neighbors + 1)
            others = np.cumsum(weights[found] * (chord > 0), axis=1)
            kth = (others >= np.minimum(wanted[part, None], others[:, -1:])).argmax(axis=1)
            spacing[part] = sphere.arc_km(chord[np.arange(len(part)), kth])
        return cls(readings, xyz, tree, spacing[place], (count > wanted)[place])

    def nearest(self, xyz: Floats, rows: Ints) -> Floats:
        """The km from other places to the nearest places of the groups of `rows`."""
        spots = np.column_stack([xyz, self.readings.group_of(rows) * _GROUPS_APART_KM])
        return sphere.arc_km(_query(self.tree, spots, 1)[0][:, 0])

    @cached_property
    def rare(self) -> Floats:
        """The share of each group's points that is set aside as possibly wrong."""
        return np.clip(5 / self.readings.learnt_sizes(), 0.02, 0.4)

    def spacing_at(self, share: Floats) -> Floats:
        readings = self.readings
        return grouped.quantiles(self.spacing, readings.offsets, readings.learn, share)[0]

    @cached_property
    def centre(self) -> Floats:
        return sphere.centres(*grouped.select(self.xyz, self.readings.offsets, self.readings.learn))

    @cached_property
    def from_centre(self) -> Floats:
        return sphere.km_between(self.xyz, grouped.each(self.centre, self.readings.offsets))

    def radius(self, share: float | Floats) -> Floats:
        readings = self.readings
        return grouped.quantiles(self.from_centre, readings.offsets, readings.learn, share)[0]

    def fit(self, unit: Floats, cutoff: float, steps: dict[float | str, float]) -> Fit:
        """Scores each row's isolation in its group's `unit` of km."""
        readings = self.readings
        few = readings.learnt_sizes() < _FEWEST
        unit = grouped.each(np.where(few, np.nan, unit), readings.offsets)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            reasons = wording.sentences(
                "{} is {} km from its neighbours, where up to {} km is normal.",
                wording.places(shown),
                wording.rounded(self.spacing[rows]),
                wording.rounded(cutoff * unit[rows], digits=2),
            )
            return Explanation(["isolated"] * len(rows), reasons)

        score = self.spacing * ~self.is_crowded / unit
        untested = tally(readings.offsets, {too_few(_FEWEST): few})
        return Fit(score, cutoff, unknown_band(readings), explain, steps, untested)


def _places(points: Floats, group: Ints) -> tuple[Ints, Ints]:
    """Numbers the distinct places of all groups. Gives each row's place, and a row for each."""
    pairs = np.ascontiguousarray(points + 0.0).view(np.complex128)[:, 0]
    place = codes_of(pairs, group) if group.any() else pd.factorize(pairs)[0]
    return place, np.flatnonzero(np.diff(np.maximum.accumulate(place), prepend=-1))


def _query(tree: Any, spots: Floats, count: int) -> tuple[Floats, Ints]:
    """Chords and places, a line for each spot. Where neighbours run out: infinity, and -1."""
    if tree is None or not len(spots):
        return np.full((len(spots), count), np.inf), np.full((len(spots), count), -1)
    within_group = 3 * sphere.RADIUS_KM
    chord, found = (
        it.reshape(-1, count) for it in tree.query(spots, count, distance_upper_bound=within_group)
    )
    return chord, np.where(np.isinf(chord), -1, found.astype(np.int64))
