"""A pair of coordinates: as a track where its rows form one, and otherwise as a cloud."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Mask
from .. import grouped
from ..base import Readings
from ..geo_neighbors import Cloud
from ..scoring import Fit
from ..track import Track
from .detours import are_tracks, detours
from .misplaced import add_mirrored, add_zero_zero
from .parts import CUTOFFS, overlay

_NEIGHBOURS = 5
_NEAR_KM = 0.1
"""No point is isolated at this distance, however tightly the others are stacked."""
_AS_CLOUD = (
    "A cloud of points: a fault must be far lonelier than the thinning of its edges explains."
)
_AS_TRACK = (
    "A track, as each point follows from the last: a fault must be a detour that is too fast."
)
P = dict(m=1.3, cap=2.5, fl=0.3, fs=30)


def fit_points(readings: Readings, cutoff: float) -> Fit:
    cloud = Cloud.of(readings, _NEIGHBOURS)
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
    untested = int(np.isnan(fit.score).sum())
    return replace(
        fit, models=models, untested=dict.fromkeys(fit.untested if untested else (), untested)
    )


def _isolation_limits(cloud: Cloud) -> Floats:
    """Carries the growth of distances among the loneliest points on, to the very last point."""
    rare, sizes = cloud.rare, cloud.readings.learnt_sizes()
    common = np.minimum(5 * rare, 0.8)
    wide, usual = cloud.spacing_at(1 - rare), cloud.spacing_at(1 - common)
    pace = np.log(np.fmax(wide / usual, 1)) / np.log(common / rare)
    tail = P["m"] * wide * (rare * sizes) ** pace
    radius = cloud.radius(1 - rare)
    # In a small group the outline of the cloud is itself uncertain.
    widest = (P["cap"] + 40 / sizes) * radius
    narrowest = np.maximum((3 + 20 / sizes) * wide, np.minimum(P["fl"] * radius, P["fs"] * wide))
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
    path = track.path(~(fit.score > fit.cutoff))
    return overlay(
        fit,
        by_speed,
        path.band,
        lambda at, *_: path.explain(at, fit.cutoff * most_kmh[readings.group_of(at)]),
    )
