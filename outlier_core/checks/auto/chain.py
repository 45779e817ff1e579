"""The chain for a column of numbers: baseline, scale, tests, evidence, and then grade and cause."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import Floats, Ints, distinct, mask_of
from ...model.finding import among
from ...stats import batches, grouped
from ...stats.baseline import BASELINES
from ...stats.readings import Band, Readings
from ..base import Explanation
from ..numbers.sentinels import find_sentinels
from ..scoring import Fit
from .collapses import collapses
from .evidence import weighed
from .extremes import IMPOSSIBLE, Extremes
from .flags import CERTAIN, CUTOFFS, LOWEST_CUTOFF, Flags
from .incidents import incidents
from .noise import noisy
from .offsets import offsets
from .peers import Panel, drifts
from .related import disagreements
from .series import NO_SERIES, Series
from .slips import name_slips
from .spells import spells
from .spikes import series_band, spike_scores, spikes
from .stuck import stuck

_MASKING = 0.02
"""Once a pass has flagged this share of a group, the group is fitted again without those rows."""
_PASSES = 3
_AS_SET = "A set of values, as {}: an outlier must lie beyond a gap that the tail cannot explain."
_AS_SERIES = (
    "A series, and {}: an outlier must jump away from its neighbours, freeze or turn noisy."
)


@dataclass(frozen=True)
class _Rest:
    """The readings that no test has set aside yet."""

    readings: Readings
    rows: Ints | None = None

    def placed(self, flags: Flags) -> Flags:
        return flags if self.rows is None else replace(flags, rows=self.rows[flags.rows])

    def without(self, gone: Ints) -> "_Rest":
        if not len(gone):
            return self
        kept = ~mask_of(gone, len(self.readings))
        rows, offsets = grouped.select(np.arange(len(kept)), self.readings.offsets, kept)
        return _Rest(
            self.readings.take(rows, offsets), rows if self.rows is None else self.rows[rows]
        )


def fit_numbers(readings: Readings, cutoff: float, causes: Collection[str] | None = None) -> Fit:
    """With `causes`, only those are reported, and no evidence is weighed."""
    first = Flags.joined([_doubtful_codes(readings), stuck(readings, cutoff)])
    rest, found = _Rest(readings).without(first.rows[first.passes]), [first]
    for turn in range(1, _PASSES + 1):
        series = Series.of(rest.readings)
        column = Extremes.of(rest.readings, series.baseline != NO_SERIES)
        flags = _departures(column, series, cutoff)
        masking = _masking(flags, rest.readings)
        if turn == _PASSES or not len(masking):
            break
        found.append(rest.placed(masking))
        rest = rest.without(masking.rows)

    panel = Panel.of(readings)
    others = [drifts(rest.readings, panel, cutoff), flags, disagreements(rest.readings, cutoff)]
    found += map(rest.placed, others)
    if causes is None:
        flags = weighed(name_slips(Flags.joined(found), readings), readings, panel)
        flags = Flags.joined([flags, spells(flags, readings)])
    else:
        found = [name_slips(Flags.joined(found), readings)] if "unit_slip" in causes else found
        flags = Flags.joined(part[among(part.cause, causes)] for part in found)
        flags = flags.changed(slice(None), grade="fault")
    return _fit(readings, flags, rest, column, series, cutoff)


def _masking(flags: Flags, readings: Readings) -> Flags:
    """The flags of the groups in which they are so many that they may hide others."""
    group, sizes = readings.group_of(flags.rows), np.diff(readings.offsets)
    is_masked = np.bincount(group, flags.passes, len(sizes)) > _MASKING * sizes + 2
    return flags[flags.passes & is_masked[group]]


def _doubtful_codes(readings: Readings) -> Flags:
    """Sentinels that could be real values. The certain ones never reach a check."""
    verdict = find_sentinels(readings)
    rows = np.flatnonzero(verdict.flagged)
    causes, reasons, grades = verdict.explain(rows)
    return Flags.of(rows, score=CERTAIN, cause=causes, grade=grades, reason=reasons)


def _departures(column: Extremes, series: Series, cutoff: float) -> Flags:
    """A series may go anywhere by small steps, but for where no tail could reach."""
    readings, is_series = series.readings, series.baseline != NO_SERIES
    rows = column.beyond(LOWEST_CUTOFF * column.limit)
    if readings.time is None:
        return column.flags(distinct(rows, column.unlike_reference()), cutoff)
    rows = column.leaps(rows)
    is_impossible = (
        np.abs(column.scores(rows)) > IMPOSSIBLE * (column.last / column.limit)[column.sides(rows)]
    )
    far = rows[is_impossible | ~is_series[readings.group_of(rows)]]
    short = spikes(series, cutoff)
    found = [
        noisy(series, rows[is_impossible], cutoff),
        offsets(series, short.rows, cutoff),
        incidents(series, cutoff),
        short[is_series[readings.group_of(short.rows)]],
        column.flags(distinct(far, column.unlike_reference()), cutoff),
        collapses(column, is_series, cutoff),
    ]
    return Flags.joined(found)


def _fit(
    readings: Readings, flags: Flags, rest: _Rest, column: Extremes, series: Series, cutoff: float
) -> Fit:
    """Every row's score and band: its flag's, or else those of its group's model."""
    is_series = series.baseline != NO_SERIES
    by_series = grouped.each(is_series, rest.readings.offsets)
    own = spike_scores(series) if is_series.any() else np.empty(len(rest.readings))
    if not is_series.all():
        rows = np.flatnonzero(~by_series)
        own[rows] = batches.by_rows(lambda part: column.scores(rows[part]), len(rows))
    score = own.clip(-LOWEST_CUTOFF, LOWEST_CUTOFF, out=own)
    if rest.rows is not None:
        score = np.zeros(len(readings))
        score[rest.rows] = own
    score[flags.rows] = flags.score

    def band(rows: Ints) -> Band:
        bands = np.full((3, len(rows)), np.nan)
        at = rows if rest.rows is None else np.searchsorted(rest.rows, rows)
        is_plain = ~np.isin(rows, flags.rows) & (at < len(by_series))
        in_series = is_plain & by_series.take(at, mode="clip") if len(by_series) else is_plain
        flagged = (
            flags.rows if rest.rows is None else np.flatnonzero(np.isin(rest.rows, flags.rows))
        )
        bands[:, in_series] = series_band(series, at[in_series], flagged, cutoff)
        bands[:, is_plain & ~in_series] = column.band(at[is_plain & ~in_series], cutoff)
        own = flags[np.searchsorted(flags.rows, rows[is_flag := np.isin(rows, flags.rows)])]
        bands[:, is_flag] = (
            own.expected,
            own.expected - cutoff * own.limit,
            own.expected + cutoff * own.limit,
        )
        return Band(*bands)

    def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
        own = flags[np.searchsorted(flags.rows, rows)]
        return Explanation(own.cause.tolist(), own.reason.tolist(), own.grade.tolist())

    why = "it has no time" if readings.time is None else "neighbours in time say little about it"
    models = {_AS_SET.format(why): np.flatnonzero(~is_series & ~np.isnan(column.limit[0]))}
    models |= {
        _AS_SERIES.format(name): np.flatnonzero(series.baseline == at)
        for at, name in enumerate(BASELINES)
    }
    return Fit(score, cutoff, band, explain, CUTOFFS, column.untested, models)
