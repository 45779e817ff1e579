"""The chain for a column of numbers: baseline, scale, tests, evidence, and then grade and cause."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import Ints, distinct
from ...stats import batches, grouped
from ...stats.baseline import BASELINES
from ...stats.readings import Band, Readings
from ..numbers.sentinels import find_sentinels
from ..scoring import Fit
from .collapses import collapses
from .crowds import crowd_of_spikes
from .evidence import weighed
from .extremes import IMPOSSIBLE, Extremes
from .flags import CERTAIN, CUTOFFS, LOWEST_CUTOFF, Flags
from .incidents import incidents
from .noise import noisy
from .offsets import offsets
from .peers import Panel, drifts
from .related import disagreements
from .rescaled import rescaled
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

    def models(self) -> tuple[Extremes, Series]:
        series = Series.of(self.readings)
        return Extremes.of(self.readings, series.baseline != NO_SERIES), series

    def without(self, gone: Ints) -> "_Rest":
        if not len(gone):
            return self
        readings, rows = self.readings.without(gone)
        return _Rest(readings, rows if self.rows is None else self.rows[rows])


def fit_numbers(readings: Readings, cutoff: float) -> Fit:
    first = Flags.joined([_doubtful_codes(readings), rescaled(readings), stuck(readings, cutoff)])
    rest, found = _Rest(readings).without(first.rows[first.passes]), [first]
    column, series = rest.models()
    if len(crowd := crowd_of_spikes(column, series, cutoff)):
        found.append(rest.placed(crowd))
        rest = rest.without(crowd.rows)
        column, series = rest.models()
    for turn in range(1, _PASSES + 1):
        flags = _departures(column, series, cutoff)
        masking = _masking(flags, rest.readings)
        if turn == _PASSES or not len(masking):
            break
        found.append(rest.placed(masking))
        rest = rest.without(masking.rows)
        column, series = rest.models()

    panel = Panel.of(readings)
    others = [drifts(rest.readings, panel, cutoff), flags, disagreements(rest.readings, cutoff)]
    found += map(rest.placed, others)
    flags = weighed(name_slips(Flags.joined(found), readings), readings, panel)
    flags = Flags.joined([flags, spells(flags, readings)])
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
    short, residuals = spikes(series, cutoff), batches.by_rows(series.residuals, len(readings))
    # The readings between impossible ones may be good, so the steps to them are no noise.
    residuals[rows[is_impossible]] = residuals[
        (rows[is_impossible] + 1) % max(len(readings), 1)
    ] = 0
    found = [
        noisy(readings, residuals, cutoff),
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
        is_flag = np.isin(rows, flags.rows)
        is_plain = ~is_flag & (at < len(by_series))
        in_series = is_plain & by_series.take(at, mode="clip") if len(by_series) else is_plain
        flagged = (
            flags.rows if rest.rows is None else np.flatnonzero(np.isin(rest.rows, flags.rows))
        )
        bands[:, in_series] = series_band(series, at[in_series], flagged, cutoff)
        bands[:, is_plain & ~in_series] = column.band(at[is_plain & ~in_series], cutoff)
        bands[:, is_flag] = flags.band(rows[is_flag], cutoff)
        return Band(*bands)

    why = "it has no time" if readings.time is None else "neighbours in time say little about it"
    models = {_AS_SET.format(why): np.flatnonzero(~is_series & ~np.isnan(column.limit[0]))}
    models |= {
        _AS_SERIES.format(name): np.flatnonzero(series.baseline == at)
        for at, name in enumerate(BASELINES)
    }
    return Fit(
        score,
        cutoff,
        band,
        lambda rows, *_: flags.explanation(rows),
        CUTOFFS,
        column.untested,
        models,
    )
