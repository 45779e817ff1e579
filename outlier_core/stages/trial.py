"""One check's verdict on one subject, and the findings that it shrinks to."""

from dataclasses import dataclass

import numpy as np

from ..checks.base import Check, Verdict
from ..model.arrays import Ints
from ..model.finding import Findings
from ..model.table import Table
from ..stats.readings import Readings


@dataclass(frozen=True)
class Trial:
    """It has a score for every row, so it lives only until it is reduced."""

    name: str
    """The detector as findings name it: its method, numbered if the method is listed twice."""
    check: Check
    readings: Readings
    verdict: Verdict
    rows: Ints | None
    """Each reading's row in the table. None if they are the same."""

    @property
    def subject(self) -> str:
        return ", ".join(self.readings.names)

    def table_rows(self, at: Ints) -> Ints:
        return at if self.rows is None else self.rows[at]

    def findings(self, table: Table) -> Findings:
        verdict = self.verdict
        at = np.flatnonzero(verdict.flagged)
        if not len(at):
            return Findings.of()
        score, explanation = verdict.score[at], verdict.explain(at)
        first, last = self._runs(at, table)
        numbers = {"value": self.readings.values[at], **verdict.band(at)._asdict()}
        return Findings.joined(
            Findings.of(
                self.table_rows(at),
                column=name,
                subject=self.subject,
                detector=self.name,
                score=score,
                severity=np.inf if self.check.is_rule else np.abs(score) / (verdict.cutoff or 1),
                cause=explanation.causes,
                reason=explanation.reasons,
                grade=self.check.graded(explanation.grades),
                first=first,
                last=last,
                **{key: values.reshape(len(at), -1)[:, place] for key, values in numbers.items()},
            )
            for place, name in enumerate(self.readings.names)
        )

    def _runs(self, at: Ints, table: Table) -> tuple[Ints, Ints]:
        """The ends of each flag's run. Missing values between two flags do not end it."""
        groups, ranks = self.readings.group_of(at), table.rank_of(self.table_rows(at))
        opens = (np.diff(at, prepend=-2) > 1) | (np.diff(groups, prepend=-1) > 0)
        starts, run = np.flatnonzero(opens), opens.cumsum() - 1
        return ranks[starts][run], ranks[np.append(starts[1:], len(at)) - 1][run]


@dataclass(frozen=True)
class UntestedRows:
    """Values that a check could not test."""

    detector: str
    columns: tuple[str, ...]
    rows: Ints
    reasons: dict[str, int]
