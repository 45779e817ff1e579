"""What a detector expected of a column's readings, for the review app to draw."""

import numpy as np

from ...model.arrays import Ints, distinct
from ...model.finding import firsts
from ...model.table import Table
from ...stages.trial import Trial
from ...stats import grouped
from ...store.series import ExpectedRange
from .closeups import strength

_MOST_VALUES = 150_000
"""Over all columns, as a range costs more to work out than a score."""
_CONTEXT = 36


def expected_range(trial: Trial, table: Table, columns: int) -> ExpectedRange | None:
    """At every reading if they are few enough, and else around the strongest flags."""
    readings = trial.readings
    if readings.values.ndim > 1 or not len(readings):
        return None
    most, is_constant = _MOST_VALUES // max(columns, 1), not trial.check.uses_time
    if is_constant:  # within each group, so its ends are enough
        ends = distinct(readings.offsets)
        at = distinct(ends[:-1], ends[1:] - 1)
    else:
        at = np.arange(len(readings)) if len(readings) <= most else _around_flags(trial, most // 2)
    if not len(at) or np.isnan(band := trial.verdict.band(at)).all():
        return None
    opens = np.diff(readings.group_of(at), prepend=-1) > 0
    opens |= (np.diff(at, prepend=0) > 1) & (not is_constant)
    ranks = table.rank_of(trial.table_rows(at))
    return ExpectedRange(trial.name, readings.names[0], ranks, opens, *band)


def _around_flags(trial: Trial, most: int) -> Ints:
    flags = np.flatnonzero(trial.verdict.flagged)
    blocks = flags[np.argsort(-strength(trial.verdict.score[flags]), kind="stable")] // _CONTEXT
    strongest = blocks[firsts(blocks)][: most // (3 * _CONTEXT)]
    at = grouped.ranges((strongest - 1) * _CONTEXT, np.full(len(strongest), 3 * _CONTEXT))
    return distinct(at[(at >= 0) & (at < len(trial.readings))])
