"""Weighs what speaks for a fault against what speaks for a real event."""

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ...model.finding import among
from ...stats import grouped
from ...stats.readings import Consulted, Readings
from .calendar import LIKELY, recurrence
from .flags import JUMP, Flags, runs_of
from .peers import Panel
from .related import RELATED, predicted

_SMALL_TABLE = 30
"""Fewer values cannot prove one of them wrong."""
_MOVES_WITH = 1 / 3
"""Something else bears a departure out if it makes at least this share of the same move."""


def weighed(flags: Flags, readings: Readings, panel: Panel | None) -> Flags:
    is_small = readings.learnt_sizes()[readings.group_of(flags.rows)] < _SMALL_TABLE
    flags = flags.changed(is_small, grade="suspect")
    at = np.flatnonzero(among(flags.cause, ["extreme", "spike", "offset"]))
    if not len(at):
        return flags
    # Each departure is judged once: a run of readings in time, or else one value.
    rows = flags.rows[at]
    edges = np.arange(len(at) + 1) if readings.time is None else runs_of(rows, readings.offsets)
    first, last = rows[edges[:-1]], rows[edges[1:] - 1]
    runs = _Runs(readings, first, last)
    move = runs.move(readings.values)

    why = recurrence(readings, first, move > 0)
    why[why != ""] = "It recurs " + why[why != ""] + "."
    if panel:
        why[_peers_move_too(runs, move, panel)] = "Other groups move with it."
    failing = np.zeros(len(first), int)
    for other in reversed(readings.consulted):
        if abs(other.correlation) >= RELATED:
            why[runs.move(predicted(readings, other)) / move > _MOVES_WITH] = (
                f"{other.name} moves with it."
            )
        elif readings.time is not None:
            failing += _jumps_too(runs, other)

    def rows_where(which: Mask) -> Ints:
        return at[np.repeat(which, np.diff(edges))]

    # Two Christmases are not yet a habit, but cast doubt.
    may_recur = recurrence(readings, first, move > 0, LIKELY) == "each year"
    flags = flags.changed(rows_where(may_recur), grade="suspect")
    is_event = (why != "") & (failing < 2)
    flags = flags.regraded(
        rows_where(failing >= 2), "fault", "Other columns jump at the same time."
    )
    return flags.regraded(
        rows_where(is_event), "event", np.repeat(why[is_event], np.diff(edges)[is_event])
    )


class _Runs:
    def __init__(self, readings: Readings, first: Ints, last: Ints) -> None:
        self.readings, self.group = readings, readings.group_of(first)
        self.first, self.middle = first, (first + last) // 2
        low, high = readings.offsets[self.group], readings.offsets[self.group + 1] - 1
        self.before, self.after = (
            np.where(first > low, first - 1, np.minimum(last + 1, high)),
            np.where(last < high, last + 1, np.maximum(first - 1, low)),
        )

    def move(self, values: Floats) -> Floats:
        """How far some values depart in each run: from their neighbours, or else their median."""
        if self.readings.time is None:
            [usual] = grouped.quantiles(values, self.readings.offsets, ~np.isnan(values), 0.5)
            return values[self.middle] - usual[self.group]
        return values[self.middle] - (values[self.before] + values[self.after]) / 2


def _peers_move_too(runs: _Runs, move: Floats, panel: Panel) -> Mask:
    readings = runs.readings
    low, high = grouped.quantiles(readings.values, readings.offsets, None, 0.25, 0.75)
    before, middle, after = (
        panel.values[:, panel.columns(readings.moments[it])]
        for it in (runs.before, runs.middle, runs.after)
    )
    share = (middle - (before + after) / 2) / (move / (high - low)[runs.group])
    share[np.arange(len(share))[:, None] == panel.peers.places[runs.group]] = np.nan
    moving = (share > _MOVES_WITH).sum(axis=0) - (share < -_MOVES_WITH).sum(axis=0)
    return np.asarray((moving > 0) & (2 * moving >= np.isfinite(share).sum(axis=0)))


def _jumps_too(runs: _Runs, other: Consulted) -> Mask:
    values, offsets = other.at(), runs.readings.offsets
    steps = np.abs(grouped.steps(values, offsets))
    [large] = grouped.quantiles(steps, offsets, steps > 0, 0.9)
    return steps[runs.first] > JUMP * large[runs.group]
