"""The tests by which a period, or a batch, departs from those before it."""

import warnings

import numpy as np

from . import categories, levels, shares, volume
from .comparison import FEWEST, Comparison, Departure, Layout

__all__ = ["FEWEST", "Comparison", "Departure", "Layout", "departures"]

_TESTS = (
    volume.idle,
    volume.counts,
    shares.shares,
    levels.levels,
    categories.values,
    volume.silent_groups,
)


def departures(it: Comparison) -> list[Departure]:
    if len(it.past) < FEWEST:
        return []
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # medians of measures that are absent
        return [found for test in (_TESTS if it.rows else [volume.absence]) for found in test(it)]
