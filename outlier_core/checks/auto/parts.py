"""Each of auto's tests as a method of its own, with no evidence weighed."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from ...model.arrays import Mask
from ...stats import grouped
from ...stats.readings import Readings
from ...stats.tails import TAIL
from ..scoring import Fit, tally, too_few
from .collapses import collapses
from .detector import Auto, SelfCalibrating
from .extremes import FEWEST, Extremes
from .flags import CUTOFFS, LOWEST_CUTOFF, Flags
from .incidents import incidents
from .noise import noisy
from .offsets import offsets
from .peers import FEWEST_PEERS, FEWEST_ROWS, Panel, drifts
from .related import CLOSE, disagreements
from .rescaled import rescaled
from .series import NO_SERIES, Series
from .slips import name_slips
from .spikes import spikes
from .stuck import stuck

_SHORTEST = 20


class Part(SelfCalibrating):
    """The score is 0 where no sensitivity would flag."""

    @abstractmethod
    def flags(self, readings: Readings, cutoff: float) -> Flags: ...

    def untestable(self, readings: Readings) -> dict[str, Mask]:
        return {too_few(_SHORTEST): readings.learnt_sizes() < _SHORTEST}

    def fit(self, readings: Readings) -> Fit:
        cutoff, score = CUTOFFS[self.sensitivity], np.zeros(len(readings))
        flags, untestable = self.flags(readings, cutoff), self.untestable(readings)
        flags = flags.changed(slice(None), grade="fault")
        score[flags.rows] = flags.score
        if (groups := np.any(list(untestable.values()), axis=0)).any():
            score[grouped.each(groups, readings.offsets)] = np.nan
        untested = tally(readings.offsets, untestable)
        return Fit(
            score,
            cutoff,
            lambda rows: flags.band(rows, cutoff),
            lambda rows, *_: flags.explanation(rows),
            CUTOFFS,
            untested,
        )


class Extreme(Part):
    """Flags values beyond a gap that the tail before it cannot explain.

    Hill (1975), "A simple general approach to inference about the tail of a distribution".
    """

    uses_time = False

    method: Literal["extreme"] = "extreme"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        return _extremes(readings, cutoff)

    def untestable(self, readings: Readings) -> dict[str, Mask]:
        return {too_few(FEWEST): readings.learnt_sizes() < FEWEST}


class UnitSlip(Extreme):
    """Flags values and stretches that are right but for a power of ten."""

    uses_time = True

    method: Literal["unit_slip"] = "unit_slip"  # type: ignore[assignment]

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        found = [
            rescaled(readings),
            spikes(Series.of(readings), cutoff),
            _extremes(readings, cutoff),
        ]
        flags = name_slips(Flags.joined(found).changed(slice(None), grade="fault"), readings)
        return flags[flags.cause == "unit_slip"]


class Spike(Part):
    """Flags up to five readings that jump away from a series and back."""

    needs_time = True

    method: Literal["spike"] = "spike"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        return spikes(Series.of(readings), cutoff)


class Stuck(Part):
    """Flags a reading that stays put, or only twitches, for far longer than it otherwise does."""

    needs_time = True

    method: Literal["stuck"] = "stuck"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        return stuck(readings, cutoff)


class Offset(Part):
    """Flags a stretch that jumps to another level and back, or collapses toward zero."""

    needs_time = True
    consults = Auto.consults

    method: Literal["offset"] = "offset"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        series = Series.of(readings)
        is_series = series.baseline != NO_SERIES
        found = [
            offsets(series, spikes(series, cutoff).rows, cutoff),
            incidents(series, cutoff),
            collapses(Extremes.of(readings, is_series), is_series, cutoff),
        ]
        return Flags.joined(found)


class Noise(Part):
    """Flags a stretch that is far noisier than the series otherwise gets."""

    needs_time = True

    method: Literal["noise"] = "noise"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        # Of two steps that follow each other, a slope explains much the same.
        bends = grouped.steps(grouped.steps(readings.values, readings.offsets), readings.offsets)
        return noisy(readings, bends / np.sqrt(3), cutoff)


class Inconsistent(Part):
    """Flags values that disagree with closely related columns."""

    consults = 2

    method: Literal["inconsistent"] = "inconsistent"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        return disagreements(readings, cutoff)

    def untestable(self, readings: Readings) -> dict[str, Mask]:
        is_few = np.diff(readings.offsets) < TAIL
        is_alone = not any(abs(it.correlation) >= CLOSE for it in readings.consulted)
        return {too_few(TAIL): is_few, "no column is closely related": is_few | is_alone}


class Drift(Part):
    """Flags a group that steps or drifts away from the others that it used to follow."""

    needs_time = True
    reach = "all"

    method: Literal["drift"] = "drift"

    def flags(self, readings: Readings, cutoff: float) -> Flags:
        return drifts(readings, Panel.of(readings), cutoff)

    def untestable(self, readings: Readings) -> dict[str, Mask]:
        is_few = np.diff(readings.offsets) < FEWEST_ROWS
        is_alone = not readings.peers or len(readings.peers.readings.offsets) <= FEWEST_PEERS
        return {too_few(FEWEST_ROWS): is_few, "too few other groups": is_few | is_alone}


def _extremes(readings: Readings, cutoff: float) -> Flags:
    column = Extremes.of(readings, np.zeros(len(readings.offsets) - 1, bool))
    return column.flags(column.beyond(LOWEST_CUTOFF * column.limit), cutoff)
