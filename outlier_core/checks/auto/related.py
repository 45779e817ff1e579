"""Values that disagree with closely related columns."""

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Mask
from ...stats import grouped
from ...stats.lines import fit_lines
from ...stats.readings import Consulted, Readings
from ...stats.tails import TAIL, Tail
from .flags import LOWEST_CUTOFF, Flags, runs_of
from .series import lesser

RELATED = 0.8
"""The correlation from which another column can bear a departure out."""
CLOSE = 0.9
"""The correlation from which one column is expected to follow another."""
_RARE = 0.02
"""More rows than this share that break a relation, here and there, are a second kind of row."""


def disagreements(readings: Readings, cutoff: float) -> Flags:
    partners = [it for it in readings.consulted if abs(it.correlation) >= CLOSE][:2]
    if not partners or readings.period:
        return Flags.of()
    values, offsets = readings.values, readings.offsets
    predictions = [predicted(readings, partner) for partner in partners]
    # With two partners, a value must disagree with both.
    residuals = lesser(values - predictions[0], values - predictions[-1])
    sizes, starts = grouped.select(np.abs(residuals), offsets, ~np.isnan(residuals))
    tested = np.diff(starts) >= TAIL
    if not tested.any():
        return Flags.of()
    ordered = grouped.sort(sizes, starts)[grouped.each(tested, starts)]
    low, median, high = grouped.quantiles(values, offsets, None, 0.25, 0.5, 0.75)
    # However exact a relation is, one count or a small part of the spread is no disagreement.
    is_whole = grouped.counts(values % 1 != 0, offsets) == 0
    tail = Tail.of(
        ordered,
        grouped.offsets_of(np.diff(starts)[tested]),
        np.zeros(tested.sum()),
        least=np.maximum((high - low) / 10, is_whole)[tested],
    )
    limits = np.full(len(tested), np.nan)
    limits[tested] = tail.limit
    rows = np.flatnonzero(np.abs(residuals) > LOWEST_CUTOFF * grouped.each(limits, offsets))
    group = readings.group_of(rows)
    times = np.bincount(
        group if readings.time is None else group[runs_of(rows, offsets)[:-1]],
        minlength=len(tested),
    )
    rows = rows[times[group] <= np.maximum(_RARE * np.diff(offsets), 3)[group]]
    if len(partners) == 1:
        rows = rows[_is_to_blame(readings, predictions[0], median)[rows]]

    limit, expected = limits[readings.group_of(rows)], values[rows] - residuals[rows]
    reasons = wording.sentences(
        "{} is {} {} the {} expected from {}, where up to {} is normal.",
        wording.exact(values[rows]),
        wording.rounded(np.abs(residuals[rows]), cutoff * limit),
        wording.sides(residuals[rows]),
        wording.rounded(expected, values[rows]),
        [" and ".join(partner.name for partner in partners)] * len(rows),
        wording.rounded(cutoff * limit, np.abs(residuals[rows]), digits=2),
    )
    score = residuals[rows] / limit
    return Flags.of(
        rows,
        score=score,
        expected=expected,
        limit=limit,
        cause="inconsistent",
        grade="suspect",
        reason=reasons,
    )


def predicted(readings: Readings, partner: Consulted) -> Floats:
    """What each reading would be, going by the other column."""
    other, offsets = partner.at(), readings.offsets
    slope, intercept, _ = fit_lines(other, readings.values, offsets, ~np.isnan(other))
    return grouped.each(slope, offsets) * other + grouped.each(intercept, offsets)


def _is_to_blame(readings: Readings, prediction: Floats, median: Floats) -> Mask:
    """Of two columns that disagree, the one that lies further from what it usually is."""
    usual = grouped.each(median, readings.offsets)
    return np.abs(readings.values - usual) > np.abs(prediction - usual)
