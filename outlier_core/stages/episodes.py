"""Joins findings into episodes: a stretch of one column, or one incident in several."""

import numpy as np

from ..model.arrays import NO_TIME
from ..model.finding import Findings, Ids, codes_of
from ..model.table import Table

_SAME_EXTENT = 0.1
"""Runs in two columns are one incident if their ends differ by this share of their length."""


def episodes(found: Findings, table: Table) -> Ids:
    """Each finding's episode, named by the id of its first value."""
    ranks, timed = table.rank_of(found.row), found.time != NO_TIME
    # Rows without a time have no order, so they form no runs.
    has_run = timed & (found.first <= ranks) & (ranks <= found.last)
    first, last = np.where(has_run, found.first, ranks), np.where(has_run, found.last, ranks)
    series = codes_of(table.group_of(found.row), found.is_outlier, timed)
    kind = codes_of(series, found.subject, found.is_reading)

    order = np.lexsort((ranks, first, kind))
    apart = kind[order] * (table.size + 2)  # so that one running maximum serves all kinds
    reached = np.maximum.accumulate(apart + last[order])
    opens = np.append(True, apart[1:] + first[order][1:] > reached[:-1] + timed[order][1:])
    leads = order[opens]
    start, end = first[leads], (reached - apart)[np.append(opens[1:], True)]

    by_start = np.lexsort((leads, start, series[leads]))
    slack = ((end - start) * _SAME_EXTENT + timed[leads])[by_start][1:]
    is_same = (np.diff(series[leads][by_start]) == 0) & (np.diff(start[by_start]) <= slack)
    is_new = np.append(True, ~(is_same & (np.abs(np.diff(end[by_start])) <= slack)))
    named = np.empty(len(leads), np.uint64)
    named[by_start] = found.id[leads[by_start][is_new]][is_new.cumsum() - 1]

    result = np.empty(len(found), np.uint64)
    result[order] = named[opens.cumsum() - 1]
    return result
