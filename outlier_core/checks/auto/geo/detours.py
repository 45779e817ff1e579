"""Tracks: a wrong fix is a detour, out and back, far faster than the track otherwise goes."""

import numpy as np

from ....model.arrays import Floats, Ints, Mask
from ....stats import grouped
from ....stats.steps import links
from ...points.geo_neighbors import Cloud
from ...points.track import Track
from ..flags import LONGEST_BURST, LOWEST_CUTOFF

_FEWEST = 5
_TOO_FAST = 4
"""Times the speed of a track's faster legs."""
_LONE_LEG = 3
"""One fast leg proves less than two, so it must be so many times too fast."""
_AT_ANCHOR_KM = 0.3
_SLOWEST_LIMIT_KMH = 20
_JITTER_KM = 0.05
"""A fix may be this far off and still be a good one."""


def are_tracks(track: Track, cloud: Cloud) -> Mask:
    """Whether, in each group, a point is much nearer to the one before it than to most others."""
    offsets, rows = track.readings.offsets, np.arange(len(track.xyz))
    later = grouped.steps(track.time, offsets) > 0
    legs, sizes = track.km(rows, rows - 1) * later, np.diff(offsets)
    [leg], radius = grouped.quantiles(legs, offsets, later, 0.5), cloud.radius(0.5)
    # Of few fixes along a line, even the nearest are not much nearer than the rest.
    travels = leg < np.maximum(0.3, 6 / sizes).clip(max=1.1) * radius
    # Something that mostly lies at anchor shows that it is a track only when it moves, if at all.
    departs = grouped.means(legs, offsets) < 0.8 * grouped.means(cloud.from_centre, offsets)
    follows = travels | departs | (radius < _AT_ANCHOR_KM)
    return follows & (sizes >= _FEWEST) & (grouped.counts(later, offsets) > sizes / 2)


def detours(track: Track) -> tuple[Floats, Floats]:
    """Each fix's score, and its group's highest believable speed."""
    readings, rows = track.readings, np.arange(len(track.xyz))
    offsets = readings.offsets
    linked = links(grouped.steps(track.time, offsets), offsets)
    km, hours = track.km(rows, rows - 1) * linked, track.hours(rows, rows - 1)
    counted = linked if readings.learn is None else linked & readings.learn
    fast = 1 - np.clip(4 / readings.learnt_sizes(), 0.1, 0.5)
    [kmh] = grouped.quantiles(km / hours, offsets, counted, fast)
    [stride] = grouped.quantiles(km, offsets, counted, 0.5)
    most = np.maximum(_TOO_FAST * kmh, _SLOWEST_LIMIT_KMH)
    jitter = np.maximum(_JITTER_KM, 2 * stride)
    reach = np.maximum(grouped.each(most, offsets) * hours, grouped.each(jitter, offsets))
    leg = km / reach

    score = np.maximum(_out_and_back(track, km, leg, linked), _off_course(track, km, reach, linked))
    _spare_good_fixes(score, track)
    # An end has one leg, so that must be far faster than any other that is not part of a detour.
    wrong = score > LOWEST_CUTOFF
    rows, legs, fastest = ends(leg, wrong, linked, offsets)
    score[rows] = (
        leg[legs] * ~(wrong[legs] | wrong[legs - 1]) / (_LONE_LEG * np.maximum(fastest, 1))
    )
    return score, most


def _out_and_back(track: Track, km: Floats, leg: Floats, linked: Mask) -> Floats:
    """Scores runs of fixes by the slower of the two legs that leave the track and rejoin it."""
    leg_out, goes_on = np.roll(leg, -1), np.roll(linked, -1)
    score = np.minimum(np.minimum(leg, leg_out), LOWEST_CUTOFF)
    starts = np.flatnonzero(leg > LOWEST_CUTOFF)
    for length in range(1, LONGEST_BURST + 1):
        starts = starts[goes_on[starts + length - 1]]
        last = starts + length - 1
        # The way straight past a detour is far shorter than either of its legs.
        is_detour = 2 * track.km(starts - 1, last + 1) < np.minimum(km[starts], km[last + 1])
        for place in range(length):
            np.maximum.at(score, starts + place, np.minimum(leg[starts], leg_out[last]) * is_detour)
    return score


def _off_course(track: Track, km: Floats, reach: Floats, linked: Mask) -> Floats:
    """Of the two fixes of one impossible leg, scores the one that the track is better without."""
    legs = np.flatnonzero(
        (km > LOWEST_CUTOFF * _LONE_LEG * reach) & np.roll(linked, 1) & np.roll(linked, -1)
    )
    pair = np.array([legs - 1, legs])
    past = track.km(pair - 1, pair + 1)
    worse = (km[pair] + km[pair + 1] - past).argmax(axis=0), np.arange(len(legs))
    is_cured = (past < reach[pair] + reach[pair + 1])[worse]
    score = np.zeros(len(km))
    np.maximum.at(score, pair[worse], km[legs] / reach[legs] / _LONE_LEG * is_cured)
    return score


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


def ends(sizes: Floats, is_wrong: Mask, linked: Mask, offsets: Ints) -> tuple[Ints, Ints, Floats]:
    """The rows with one neighbour, their one leg's row, and their group's largest lasting leg."""
    rows = np.flatnonzero(linked != np.roll(linked, -1))
    legs = rows + ~linked[rows]
    lasting = sizes * ~(is_wrong | np.roll(is_wrong, 1))
    lasting[legs] = 0
    return rows, legs, grouped.each(grouped.reduce(np.maximum, lasting, offsets), offsets)[rows]
