"""A pair of coordinates: as a track where its rows form one, and otherwise as a cloud."""

from dataclasses import replace

import numpy as np

from ....model import wording
from ....model.arrays import Floats, Ints, Mask
from ....stats import grouped
from ....stats.readings import Band, Readings
from ...base import Explanation
from ...points.geo_neighbors import Cloud
from ...points.track import Track
from ...scoring import Fit
from ..flags import CUTOFFS, LONGEST_BURST, LOWEST_CUTOFF
from .detours import are_tracks, detours
from .misplaced import add_mirrored, add_zero_zero
from .overlay import overlay

_NEIGHBOURS = 3
_NEAR_KM = 0.1
"""No point is isolated at this distance, however tightly the others are stacked."""
_REMOTE = 2
"""Up to so many limits away, a lone point could be a real outpost."""
_AS_CLOUD = (
    "A cloud of points: a fault must be far lonelier than the thinning of its edges explains."
)
_AS_TRACK = (
    "A track, as each point follows from the last: a fault must be a detour that is too fast."
)


def fit_points(readings: Readings, cutoff: float) -> Fit:
    # 0,0 may be a large share of the rows, and must not pass for part of the cloud.
    real = (readings.values[:, 0] != 0) | (readings.values[:, 1] != 0)
    learn = real if readings.learn is None else real & readings.learn
    cloud = Cloud.of(replace(readings, learn=None if learn.all() else learn), _NEIGHBOURS)
    limit = _isolation_limits(cloud)
    fit = cloud.fit(limit, cutoff, CUTOFFS)
    is_track = np.zeros(len(limit), bool)
    if readings.time is not None:
        track = Track.of(readings, cloud.xyz)
        is_track = are_tracks(track, cloud)
        if is_track.any():
            fit = _add_tracks(fit, track, grouped.each(is_track, readings.offsets))
    tested = grouped.counts(~np.isnan(fit.score), readings.offsets) > 0
    models = {
        _AS_CLOUD: np.flatnonzero(tested & ~is_track),
        _AS_TRACK: np.flatnonzero(tested & is_track),
    }
    fit = add_zero_zero(add_mirrored(fit, cloud, limit), cloud)
    # 0,0 is found even in a group that is too small for anything else.
    left = int(np.isnan(fit.score).sum())
    untested = {why: left for why in fit.untested if left}
    return replace(_graded(fit), models=models, untested=untested)


def _graded(fit: Fit) -> Fit:
    def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
        told = fit.explain(rows, shown, band)
        could_be_real = (np.array(told.causes) == "isolated") & (fit.score[rows] < _REMOTE)
        return told._replace(grades=np.where(could_be_real, "suspect", "fault").tolist())

    return replace(fit, explain=explain)


def _isolation_limits(cloud: Cloud) -> Floats:
    """Carries the growth of distances among the lonelier points on, to the very last real one."""
    readings, rare, sizes = cloud.readings, cloud.rare, cloud.readings.learnt_sizes()
    common = np.minimum(5 * rare, 0.8)
    real = np.ones(len(readings), bool) if readings.learn is None else readings.learn
    # The second turn leaves out the points that the first finds suspect, as they steepen the tail.
    for _ in range(2):
        wide, usual = grouped.quantiles(cloud.spacing, readings.offsets, real, 1 - rare, 1 - common)
        pace = np.log(np.fmax(wide / usual, 1)) / np.log(common / rare)
        tail = 0.85 * wide * (rare * sizes) ** pace
        real = real & (cloud.spacing <= grouped.each(np.fmax(tail / 2, 2 * wide), readings.offsets))
    # An even spread has no tail, and a sprawl has no end of one: the cloud's own size bounds both.
    radius, small_sample_factor = cloud.radius(1 - rare), 1 + 15 / sizes
    narrowest = np.maximum(
        2.5 * small_sample_factor * wide,
        np.minimum(radius * (0.45 + 6 / np.sqrt(sizes)), 40 * wide),
    )
    # Where nearly all rows are at fixed stations, a lone point has no sprawl to be part of.
    stacked = grouped.means(cloud.is_crowded * 1.0, readings.offsets) > 0.97
    widest = np.where(stacked, 0.7, 1.6) * small_sample_factor * radius
    return np.fmin(np.fmax(tail, narrowest), widest).clip(_NEAR_KM)


def _add_tracks(fit: Fit, track: Track, on_track: Mask) -> Fit:
    readings, rows = track.readings, np.arange(len(track.xyz))
    score, most_kmh = detours(track)
    # A lonely fix is real if the track leads there, however far it went between fixes.
    path = track.path(np.ones(len(rows), bool))
    out, back = track.km(rows, path.before), track.km(rows, path.after)
    lonely = fit.score * (np.minimum(out, back) > 4 * track.km(path.before, path.after))
    if readings.learn is not None:
        lonely[~readings.learn] = 0
    by_speed = on_track & ~((lonely > score) & (score <= fit.cutoff))
    fit.score[on_track] = np.where(by_speed, score, lonely)[on_track]
    most_kmh = fit.cutoff * grouped.each(most_kmh, readings.offsets) * np.ones(len(rows))
    # A good fix between two wrong ones is in easy reach of the other good ones.
    at = np.flatnonzero(by_speed & (fit.score > fit.cutoff))
    kmh = track.path(~(fit.score > fit.cutoff)).kmh(at)
    fit.score[at[kmh * LONGEST_BURST < most_kmh[at]]] = LOWEST_CUTOFF
    path = track.path(~(fit.score > fit.cutoff))

    def explain(at: Ints, *_: object) -> Explanation:
        # The middle of a long detour is slow to reach, but its ends are not.
        kmh = np.maximum(path.kmh(at), score[at] / fit.cutoff * most_kmh[at])
        reasons = wording.sentences(
            "The detour through {} takes {} km/h, where this track allows {} km/h.",
            wording.places(readings.values[at]),
            wording.rounded(kmh, most_kmh[at]),
            wording.rounded(most_kmh[at], kmh),
        )
        return Explanation(["too_fast"] * len(at), reasons)

    return overlay(fit, by_speed, path.band, explain)
