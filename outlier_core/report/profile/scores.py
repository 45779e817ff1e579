"""All that a report needs of one detector's verdict on one subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...checks.base import Check
from ...config.dataset import Dataset
from ...model.table import Table
from ...stages.trial import Trial
from ...store.series import ExpectedRange
from .bands import expected_range
from .closeups import CloseUp, close_ups, strongest
from .distribution import Distribution, sort_finite
from .steps import Reach, Step, merge_steps, steps
from .trace import Trace


@dataclass(frozen=True)
class ScoreProfile:
    name: str
    check: Check
    columns: tuple[str, ...]
    cutoff: float | None
    distribution: Distribution
    passed: Trace
    flagged: Trace
    steps: list[Step]
    close_ups: list[CloseUp]
    reach: Reach | None
    expected: ExpectedRange | None
    """These two name rows of the table, and go with it."""

    @property
    def subject(self) -> str:
        return ", ".join(self.columns)


def profile_scores(trial: Trial, table: Table, dataset: Dataset) -> ScoreProfile:
    verdict, report = trial.verdict, dataset.report
    drawn = slice(None if report.draws("scores") or report.draws("score_histogram") else 0)
    score = verdict.score[drawn]
    flags = np.flatnonzero(verdict.flagged[drawn])
    with np.errstate(over="ignore"):
        # Single precision sorts twice as fast, and is plenty for a picture.
        distribution = Distribution.of_sorted(sort_finite(score.astype(np.float32)))
    tried, reach = steps(trial, table)
    return ScoreProfile(
        trial.name,
        trial.check,
        trial.readings.names,
        verdict.cutoff,
        distribution,
        Trace.of(table, trial.rows, score, leave_out=verdict.flagged),
        Trace.of(table, trial.table_rows(flags), score[flags]),
        tried,
        [] if report.figures == [] else close_ups(trial, table),
        reach,
        expected_range(trial, table, len(dataset.numbers)),
    )


def merge_scores(parts: Sequence[ScoreProfile]) -> ScoreProfile:
    return replace(
        parts[0],
        distribution=Distribution.merge([part.distribution for part in parts]),
        passed=Trace.merge([part.passed for part in parts]),
        flagged=Trace.merge([part.flagged for part in parts]),
        steps=merge_steps([part.steps for part in parts]),
        close_ups=strongest(close_up for part in parts for close_up in part.close_ups),
    )
