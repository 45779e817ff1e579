"""Keeps a reference's rows apart from the batch's, for detectors that follow rows in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..stats import grouped
from ..stats.readings import Readings
from .base import Verdict


def reference_first(judge: Callable[[Readings], Verdict], readings: Readings) -> Verdict:
    """Judges with each group's reference rows ahead of its batch rows, however their times mix."""
    if readings.learn is None:
        return judge(readings)
    order, _ = grouped.regroup(2 * grouped.numbers(readings.offsets) + ~readings.learn)
    return judge(readings.take(order, readings.offsets)).take(np.argsort(order))


def split(readings: Readings) -> Readings:
    """Makes two groups of each, from readings that have the reference first."""
    if readings.learn is None:
        return readings
    seams = readings.offsets[:-1] + grouped.counts(readings.learn, readings.offsets)
    return replace(readings, offsets=np.sort(np.append(readings.offsets, seams)), learn=None)
