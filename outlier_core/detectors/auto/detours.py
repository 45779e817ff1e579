"""Tracks: a wrong fix is a detour, out and back, far faster than the track otherwise goes."""

import numpy as np

from ...arrays import Floats, Mask
from .. import grouped
from ..geo_neighbors import Cloud
from ..track import Track
from .parts import LOWEST_CUTOFF
from .spikes import LONGEST_BURST, ends
from .steps import links

_FEWEST = 5
_TOO_FAST = 4
"""Times the speed of a track's faster legs."""
_WALKING_KMH = 10
_JITTER_KM = 0.05
"""A fix may be this far off and still be a good one."""


def are_tracks(track: Track, cloud: Cloud) -> Mask:
    """Whether, in each group, a point is much nearer to the one before it than to most others."""
    offsets, rows = track.readings.offsets, np.arange(len(track.xyz))
    later = grouped.steps(track.time, offsets) > 0
    [leg] = grouped.quantiles(track.km(rows, rows - 1), offsets, later, 0.5)
    sizes = np.diff(offsets)
    # Of few fixes along a line, even the nearest are not much nearer than the rest.
    near = leg < np.maximum(0.3, 6 / sizes).clip(max=1.1) * cloud.radius(0.5)
    return near & (sizes >= _FEWEST) & (grouped.counts(later, offsets) > sizes / 2)


def detours(track: Track) -> tuple[Floats, Floats]:
    """Each fix's score, and its group's highest believable speed."""
    readings, rows = track.readings, np.arange(len(track.xyz))
    offsets = readings.offsets
    linked = links(grouped.steps(track.time, offsets), offsets)
    km, hours = track.km(rows, rows - 1) * linked, track.hours(rows, rows - 1)
    counted = linked if readings.learn is None else linked & readings.learn
    fast = 1 - np.clip(4 / readings.learnt_sizes(), 0.04, 0.5)
    [usual] = grouped.quantiles(km / hours, offsets, counted, fast)
    most = np.maximum(_TOO_FAST * usual, _WALKING_KMH)
    [stride] = grouped.quantiles(km, offsets, counted, 0.5)
    each_most, jitter = (
        grouped.each(most, offsets),
        grouped.each(np.maximum(_JITTER_KM, 2 * stride), offsets),
    )
    leg = km / np.maximum(each_most * hours, jitter)
    leg_out, goes_on = np.roll(leg, -1), np.roll(linked, -1)

    score = np.minimum(np.minimum(leg, leg_out), LOWEST_CUTOFF)
    starts = np.flatnonzero(leg > LOWEST_CUTOFF)
    for length in range(1, LONGEST_BURST + 1):
        last = starts + length - 1
        starts, last = starts[goes_on[last]], last[goes_on[last]]
        # The way straight past a detour is far shorter than either of its legs.
        past = track.km(starts - 1, last + 1)
        is_detour = 2 * past < np.minimum(km[starts], km[last + 1])
        height = np.minimum(leg[starts], leg_out[last]) * is_detour
        for place in range(length):
            np.maximum.at(score, starts + place, height)
    _spare_good_fixes(score, track)

    # An end has one leg, so that must be far faster than any other that is not part of a detour.
    wrong = score > LOWEST_CUTOFF
    rows, legs, fastest = ends(leg, wrong, linked, offsets)
    score[rows] = leg[legs] * ~(wrong[legs] | wrong[legs - 1]) / (3 * np.maximum(fastest, 1))
    return score, most


def _spare_good_fixes(score: Floats, track: Track) -> None:
    """Good fixes between two wrong ones look like a detour too, but they lie with the majority."""
    rows = np.flatnonzero(score > LOWEST_CUTOFF)
    group, offsets = track.readings.group_of(rows), track.readings.offsets
    near = rows[:, None] + np.arange(-LONGEST_BURST - 1, LONGEST_BURST + 2)
    inside = (near >= offsets[group, None]) & (near < offsets[group + 1, None])
    near = near.clip(0, len(score) - 1)
    if len(rows):
        middle = np.nanmedian(np.where(inside[..., None], track.xyz[near], np.nan), axis=1)
        away = np.where(inside, np.linalg.norm(track.xyz[near] - middle[:, None], axis=2), np.nan)
        score[rows[away[:, LONGEST_BURST + 1] <= 2 * np.nanmedian(away, axis=1)]] = LOWEST_CUTOFF
