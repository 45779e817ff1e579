"""How far out a value may lie, going by the tail of the values inside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Floats, Ints
from . import grouped

FALSE_ALARM_RATE = 1e-5
"""The share of healthy values that a limit is meant to leave outside."""
LARGEST_CROWD = 0.25
"""Faults are taken to be at most this share of the values."""

TAIL = 30
"""How many of the outermost values tell how fast a tail thins out."""
NARROWEST_GAP, WIDEST_GAP = 1.5, 4.5
"""However a tail thins out, a gap is between these multiples of the last value before it."""
_BLOCK = 64


@dataclass(frozen=True)
class Tail:
    """One side of each group, walked outward up to its first gap."""

    last: Floats
    """The distance from the centre of the last value before the gap."""
    limit: Floats
    index: Floats
    """Hill's estimate of the tail index: near 0 for a light tail, and 1 for a very long one."""
    outside: Ints
    """How many values lie beyond the gap."""

    @classmethod
    def of(
        cls,
        ordered: NDArray[Any],
        offsets: Ints,
        centre: Floats,
        sign: int = 1,
        least: Floats | float = 0.0,
        widest: Floats | float = WIDEST_GAP,
        deepest: Ints | None = None,
    ) -> "Tail":
        """Of sorted groups, none empty. No value counts as nearer to the centre than `least`."""
        sizes = np.diff(offsets)
        outermost = offsets[:-1] + (sizes - 1) * (sign > 0)
        least, widest = (np.broadcast_to(it, len(sizes)) for it in (least, widest))

        def distance(group: Ints, depth: Ints) -> Floats:
            rows = outermost[group] - sign * np.minimum(depth, sizes[group] - 1)
            return np.maximum(sign * (ordered[rows] - centre[group]), least[group])

        deepest = np.round(sizes * LARGEST_CROWD).astype(np.int64) if deepest is None else deepest
        # A block of values holds a gap only if its ends lie that far apart.
        blocks = grouped.offsets_of(deepest // _BLOCK + 1)
        group, first = grouped.numbers(blocks), grouped.places(blocks) * _BLOCK
        end = np.minimum(first + _BLOCK, deepest[group] + 1)
        outer, inner = distance(group, (first - 1).clip(0)), distance(group, end - 1)
        at = (first == 0) | (outer > NARROWEST_GAP * inner)
        lengths = (end - first)[at]
        group, depth = np.repeat(group[at], lengths), grouped.ranges(first[at], lengths)
        away = distance(group, depth)
        beyond = np.where(depth > 0, distance(group, (depth - 1).clip(0)), np.inf)
        is_candidate = (beyond > NARROWEST_GAP * away) & ((away > 0) | (depth == 0))
        group, depth, away, beyond = (it[is_candidate] for it in (group, depth, away, beyond))

        inside = sizes[group] - depth
        count = np.clip(inside // 4, 1, TAIL)
        inward = distance(group[:, None], depth[:, None] + np.arange(TAIL + 1))
        foot = np.take_along_axis(inward, count[:, None], axis=1)[:, 0]
        index = np.nan_to_num(
            np.log(np.maximum(inward / foot[:, None], 1)).sum(axis=1) / count, nan=np.inf
        )
        # A Pareto tail with that index, carried on to the false-alarm rate.
        gap = np.nan_to_num(
            foot / away * (count / (inside * FALSE_ALARM_RATE)) ** index, nan=np.inf
        )
        small_sample_factor = 1 + TAIL / 2 / inside
        gap = np.minimum(np.maximum(gap, NARROWEST_GAP * small_sample_factor), widest[group])

        at = np.flatnonzero(beyond > away * gap)
        at = at[np.append(np.diff(group[at]) > 0, True)] if len(at) else at
        return cls(away[at], (away * gap)[at], index[at], depth[at])


def exponential_fence(ordered: NDArray[Any], offsets: Ints, start: Floats) -> Floats:
    """Carries the tail of the sizes inside a fence on to the false-alarm rate, and moves it there.

    Starting from the inside keeps faults, however many, from passing for a heavy tail.
    """
    sizes, fence = np.diff(offsets), start
    rare = np.clip(10 / sizes, 0.003, 0.1)
    rate = np.maximum(FALSE_ALARM_RATE, 0.1 / sizes)
    for _ in range(3):
        inside = grouped.counts(
            ordered <= grouped.each(fence.astype(ordered.dtype), offsets), offsets
        )
        high, higher = (
            grouped.quantile(ordered, offsets, 1 - share, inside) for share in (8 * rare, rare)
        )
        fence = np.fmax(start, higher + (higher - high) * np.log(rare / rate) / np.log(8))
    return fence
