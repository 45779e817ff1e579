"""Statistics of every group at once. Group g is values[offsets[g]:offsets[g + 1]]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Floats, Ints, Mask

_LARGE = 64
"""From this size on, a Python call for a group costs less than laying groups side by side."""
_HUGE = 20_000


def offsets_of(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def each(per_group: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """Every row's own entry of `per_group`. For one group it takes no memory, and is read-only."""
    if len(per_group) == 1:
        return np.broadcast_to(per_group, (offsets[-1], *per_group.shape[1:]))
    return np.repeat(per_group, np.diff(offsets), axis=0)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers of `sizes` rows from each of `starts`, end to end."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + each(starts - offsets[:-1], offsets)


def reduce(ufunc: np.ufunc, values: NDArray[Any], offsets: Ints, empty: float = np.nan) -> Floats:
    filled = np.flatnonzero(np.diff(offsets))
    result = np.full((len(offsets) - 1, *values.shape[1:]), empty, float)
    result[filled] = ufunc.reduceat(values, offsets[filled])
    return result


def counts(mask: Mask, offsets: Ints) -> Ints:
    if len(offsets) == 2 or len(mask) > _HUGE * len(offsets):
        return np.array([np.count_nonzero(part) for part in np.split(mask, offsets[1:-1])])
    return np.diff(np.searchsorted(np.flatnonzero(mask), offsets))


def select(values: NDArray[Any], offsets: Ints, mask: Mask | None) -> tuple[NDArray[Any], Ints]:
    """The rows under `mask`, with their groups' offsets."""
    if mask is None:
        return values, offsets
    return values[mask], offsets_of(counts(mask, offsets))


def means(values: NDArray[Any], offsets: Ints) -> Floats:
    return reduce(np.add, values, offsets) / np.maximum(np.diff(offsets), 1)


def sort(values: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """A copy with each group in rising order, and its NaNs last."""
    ordered, sizes = values.copy(), np.diff(offsets)
    large = np.flatnonzero(sizes >= _LARGE)
    for start, end in zip(offsets[large].tolist(), offsets[large + 1].tolist(), strict=True):
        ordered[start:end].sort()
    for size in np.unique(sizes[(sizes > 1) & (sizes < _LARGE)]):
        rows = offsets[:-1][sizes == size, None] + np.arange(size)
        ordered[rows] = np.sort(values[rows])
    return ordered


def quantile(
    ordered: NDArray[Any], offsets: Ints, share: float | Floats, sizes: Ints | None = None
) -> Floats:
    """Of sorted groups, linearly interpolated; `sizes` limits it to each group's first rows."""
    sizes = np.diff(offsets) if sizes is None else sizes
    filled = np.flatnonzero(sizes)
    place = (share * (sizes - 1))[filled]
    below, weight = place.astype(np.int64), place % 1
    rows = offsets[filled] + below
    low, high = ordered[rows], ordered[rows + (weight > 0)]
    result = np.full(len(sizes), np.nan)
    result[filled] = np.where(low == high, low, low * (1 - weight) + high * weight)
    return result


def medians(values: Floats, offsets: Ints) -> Floats:
    """NaN for an empty group."""
    return quantiles(values, offsets, None, 0.5)[0]


def places(offsets: Ints) -> Ints:
    """Each row's place in its group, from 0."""
    return ranges(np.zeros(len(offsets) - 1, np.int64), np.diff(offsets))


def numbers(offsets: Ints) -> Ints:
    """Each row's group."""
    return each(np.arange(len(offsets) - 1), offsets)


def firsts(offsets: Ints) -> Ints:
    """The first row of each group that has one."""
    return offsets[:-1][np.diff(offsets) > 0]


def steps(values: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """Each value less the one before it. 0 for a group's first."""
    changes = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=changes[1:])
    changes[firsts(offsets)] = 0
    return changes


def quantiles(
    values: NDArray[Any], offsets: Ints, mask: Mask | None, *shares: float | Floats
) -> list[Floats]:
    """Of each group's values under `mask`."""
    values, offsets = select(values, offsets, mask)
    if len(shares) > 3 or np.diff(offsets).min(initial=_HUGE) < _HUGE or not len(values):
        ordered = sort(values, offsets)
    else:
        ordered = values.copy()
        by_group = np.column_stack([np.broadcast_to(it, len(offsets) - 1) for it in shares])
        for group, own in zip(np.split(ordered, offsets[1:-1]), by_group, strict=True):
            _order_at(group, own)
    return [quantile(ordered, offsets, share) for share in shares]


def _order_at(values: NDArray[Any], shares: Floats) -> None:
    """Puts the values in order just at these quantiles, in a third of the time of a sort."""
    if np.isnan(values.min()) or np.isnan(shares).any():
        values.sort()
        return
    start = 0
    for at in sorted({int(share * (len(values) - 1)) for share in shares}):
        for place in range(max(at, start), min(at + 2, len(values))):  # it lies between two
            if place > start:
                values[start:].partition(place - start)
            else:
                least = start + int(np.argmin(values[start:]))
                values[[place, least]] = values[[least, place]]
            start = place + 1


def regroup(keys: Ints) -> tuple[Ints, Ints]:
    """The order that brings equal keys together, earlier rows first, and those groups' offsets."""
    bits = len(keys).bit_length()
    # Sorting keys with their row in the low bits is several times faster than a stable argsort.
    packed = np.sort((keys << bits) | np.arange(len(keys)))
    starts = np.flatnonzero(np.diff(packed >> bits, prepend=-1))
    return packed & ((1 << bits) - 1), np.append(starts, len(keys))
