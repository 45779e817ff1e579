"""What a detector would flag at each of its other settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...checks import Auto
from ...model.arrays import Ints, Mask
from ...model.table import Table
from ...stages.trial import Trial
from .closeups import strength
from .trace import positions

_LISTED = 10


@dataclass(frozen=True)
class Candidate:
    """A value that some setting flags."""

    strength: float
    subject: str
    row: int
    x: int
    group: str
    values: tuple[float, ...]


@dataclass(frozen=True)
class Step:
    setting: float | str
    cutoff: float
    flags: int
    adds: list[Candidate]
    """The strongest of the values that the next stricter step lets pass."""


@dataclass(frozen=True)
class Reach:
    """The table's rows that any setting would make outliers of, if the detector decided alone."""

    rows: Ints
    first_steps: Ints
    """For each, the first step that flags it."""
    is_flagged: Mask


def steps(trial: Trial, table: Table) -> tuple[list[Step], Reach]:
    """From the step that flags least to the one that flags most."""
    verdict = trial.verdict
    loosest = min(verdict.steps.values(), default=np.inf)
    at = np.flatnonzero(verdict.flagged | (verdict.score > loosest) | (verdict.score < -loosest))
    size, flagged = strength(verdict.score[at]), verdict.flagged[at]
    own = verdict.steps.get(getattr(trial.check, trial.check.setting or "", ""), np.nan)
    # Where the verdict departs from its own cutoff, a rule decided, and will at any setting.
    always, never = flagged & (size < own), ~flagged & (size > own)
    found: list[Step] = []
    earlier, first = np.zeros(len(at), bool), np.full(len(at), len(verdict.steps))
    for setting, cutoff in sorted(verdict.steps.items(), key=lambda step: -step[1]):
        flags = flagged if cutoff == own else ((size > cutoff) | always) & ~never
        added = np.flatnonzero(flags & ~earlier)
        first[added] = len(found)
        if len(added) > _LISTED:  # a loose step can add a large share of all rows
            added = added[size[added] >= np.partition(size[added], -_LISTED)[-_LISTED]]
        added = added[np.argsort(-size[added], kind="stable")[:_LISTED]]
        found.append(Step(setting, cutoff, int(flags.sum()), _candidates(trial, table, at[added])))
        earlier = flags
    counts = ~_are_events(trial, at)
    return found, Reach(trial.table_rows(at[counts]), first[counts], flagged[counts])


def _are_events(trial: Trial, at: Ints) -> Mask:
    """Only `auto` weighs evidence. Others would spell a reason for each row in vain."""
    if not (isinstance(trial.check, Auto) and len(at)):
        return np.zeros(len(at), bool)
    return np.asarray(np.array(trial.verdict.explain(at).grades, object) == "event")


def merge_steps(parts: Sequence[list[Step]]) -> list[Step]:
    """Adds up the steps of several partitions, or of several columns."""
    by_setting: dict[float | str, list[Step]] = {}
    for step in (step for part in parts for step in part):
        by_setting.setdefault(step.setting, []).append(step)
    merged = []
    for setting, same in by_setting.items():
        adds = sorted((c for step in same for c in step.adds), key=lambda c: (-c.strength, c.row))
        flags = sum(step.flags for step in same)
        merged.append(Step(setting, same[0].cutoff, flags, adds[:_LISTED]))
    return merged


def _candidates(trial: Trial, table: Table, at: Ints) -> list[Candidate]:
    rows = trial.table_rows(at)
    groups = table.groups
    return [
        Candidate(float(size), trial.subject, int(number), int(x), group, tuple(np.ravel(values)))
        for size, number, x, group, values in zip(
            strength(trial.verdict.score[at]),
            table.numbered(rows),
            positions(table, rows),
            groups.labels.take(groups.codes[rows]).to_pylist() if groups else [""] * len(at),
            trial.readings.values[at],
            strict=True,
        )
    ]
