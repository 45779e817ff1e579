"""Weighs a run's findings and measures: as one batch, or period by period."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..model.arrays import NO_TIME, Ints, Mask
from ..model.finding import Findings
from ..model.summary import Drift, Outcome, Period, Shape
from ..model.table import Times
from ..model.wording import counted, cut_short, listed
from ..validation import drift
from ..validation.breaches import Requirement
from ..validation.gates import limit_gates
from .examine import Examined
from .periods import Fault, Judgement, Periods

_EARLIER_PERIODS = 70


@dataclass(frozen=True)
class Verdict:
    gates: list[Outcome]
    validations: list[Outcome]
    drift: Drift
    warnings: list[str]
    is_recent: Mask
    """The findings that alerts speak of."""
    periods: list[Period] = field(default_factory=list)
    earlier_periods: list[Period] = field(default_factory=list)
    judgement: Judgement | None = None


def judge_batch(
    examined: Examined, findings: Findings, requirements: Sequence[Requirement], shape: Shape
) -> Verdict:
    outcomes: list[Outcome] = []
    warnings: list[str] = []
    for requirement, at in _breaches(requirements, findings):
        is_broken = requirement.is_broken(len(at), examined.rows_read)
        outcomes.append(requirement.outcome(findings[at], examined.rows_read, is_broken))
        warnings += requirement.warning(outcomes[-1]) if is_broken else ()
    gates = list(limit_gates(examined.whole, examined.opened.plan.checked.fail_if))
    drifted = drift.compare(shape, examined.run.store.baseline())
    return Verdict(gates, outcomes, drifted, warnings, np.ones(len(findings), bool))


def judge_periods(
    examined: Examined, findings: Findings, requirements: Sequence[Requirement], shape: Shape
) -> Verdict:
    assert examined.survey.periods
    periods = examined.survey.periods.measured(examined.measures, examined.run.store)
    numbers = periods.calendar.numbers(Times(findings.time, periods.calendar.zone))
    numbers[~np.isin(numbers, periods.numbers)] = NO_TIME
    gates, held = _gates(examined, periods)
    outcomes: list[Outcome] = []
    warnings: list[str] = []
    for requirement, at in _breaches(requirements, findings):
        at, rows, faults = _standing(requirement, at, numbers, periods, examined.rows_read)
        is_broken = bool(faults) or requirement.is_broken(int((numbers[at] == NO_TIME).sum()), rows)
        outcomes.append(requirement.outcome(findings[at[::-1]], rows, is_broken))
        warnings += requirement.warning(outcomes[-1]) if is_broken else ()
        for number, fault in faults.items() if requirement.on_fail == "fail" else ():
            held[number].append(fault)

    judgement = periods.judge(held)
    for outcome in [*gates, *outcomes]:
        sentences = judgement.sentences(outcome.name)
        if outcome.kind == "gate" and sentences:
            outcome.passed, outcome.message = False, " ".join(cut_short(sentences, 3))
        elif sentences:
            outcome.message += f" In {listed([it.partition(': ')[0] for it in sentences], 5)}."
    earlier = examined.run.store.baseline()[-1:]
    changes = [
        *(drift.changed_columns(shape, earlier[0]) if earlier else ()),
        *judgement.sentences("drift"),
    ]
    judged = {it.label for it in judgement.periods}
    settled = [
        it.period
        for it in judgement.ledger.entries.values()
        if it.period and it.period.label not in judged
    ]
    return Verdict(
        gates,
        outcomes,
        drift.drift_of(changes, counted(judgement.normal, "earlier period"), judgement.normal),
        [*warnings, *periods.lost()],
        np.isin(numbers, [*periods.gated, NO_TIME]),
        judgement.periods,
        settled[-_EARLIER_PERIODS:],
        judgement,
    )


def _breaches(
    requirements: Sequence[Requirement], findings: Findings
) -> Iterator[tuple[Requirement, Ints]]:
    at = np.flatnonzero(findings.cause == "rule")
    return ((it, at[findings.detector[at] == it.name]) for it in requirements)


def _gates(examined: Examined, periods: Periods) -> tuple[list[Outcome], dict[int, list[Fault]]]:
    """Each gate as the newest period passes it, and what the gates hold against each period."""
    limits, latest, faults = examined.opened.plan.checked.fail_if, {}, defaultdict(list)
    for number, tally in examined.tallies.items():
        for gate in limit_gates(tally, limits):
            if gate.name == "rows_below" and periods.is_running(number):
                continue
            if not gate.passed:
                faults[number].append(Fault(gate.name, gate.message, gate.message))
            message = f"{periods.calendar.label(number)}: {gate.message}"
            latest[gate.name] = gate.model_copy(update={"passed": True, "message": message})
    return list(latest.values()), faults


def _standing(
    requirement: Requirement, at: Ints, numbers: Ints, periods: Periods, rows: int
) -> tuple[Ints, int, dict[int, Fault]]:
    """The breaches that nobody has accepted, among how many rows, and the periods that fail.

    A tolerance holds for all rows together, and also for those of the open periods together.
    """
    counts = pd.Series(numbers[at]).value_counts().drop(NO_TIME, errors="ignore").to_dict()
    sizes = {number: periods.history.rows(number) for number in {*counts, *periods.open}}
    faults = {
        number: Fault(
            requirement.name,
            f"{requirement.name} {count}",
            f"{requirement.name}: {counted(count, 'row')} of {sizes[number]:,}.",
        )
        for number, count in counts.items()
        if requirement.is_broken(count, sizes[number])
    }
    accepted = [number for number, fault in faults.items() if periods.is_accepted(number, [fault])]
    at = at[~np.isin(numbers[at], accepted)]
    is_open = np.isin(numbers[at], periods.open)
    if not requirement.is_broken(len(at), rows):
        at, rows = at[is_open], sum(sizes[number] for number in periods.open)
    broken = set(numbers[at].tolist()) if requirement.is_broken(len(at), rows) else set()
    kept = {number: fault for number, fault in faults.items() if number in broken}
    return at, rows, kept
