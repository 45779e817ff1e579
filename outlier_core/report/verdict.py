"""A run in a sentence, and why it needs attention: for its page, the index and alerts."""

from typing import Literal

from ..model.summary import Outcome, Period, PeriodStatus, Summary
from ..model.wording import counted, listed, share, shorten

State = Literal["error", "failed", "warned", "passed"]

_GATES = {
    "changed_share": "too many changes",
    "drift": "the data has drifted",
    "missing_share": "too many missing values",
    "older_than": "the data is too old",
    "outlier_share": "too many outliers",
    "rows": "no rows",
    "rows_below": "too few rows",
    "untested_share": "too many untested values",
}


def verdict(summary: Summary) -> str:
    """It quotes no value of the data, as Prefect stores it."""
    name = summary.dataset
    if summary.status == "error":
        cause = shorten(summary.error or "no cause is known", 240)
        return f"{name} could not run: {cause.rstrip('.')}."
    if summary.status == "failed":
        failed = summary.failed_checks
        which = f" ({listed([_fault(check) for check in failed], 3)})" if failed else ""
        sentence = f"{name} failed {counted(len(failed), 'check')}{which}"
        unnamed = [it for it in periods_that(summary, "failed") if it.label not in which]
        return (
            f"{sentence}{f' for {labels(unnamed)}' if unnamed else ''}, so nothing was published."
        )
    found = counted(summary.outlier_rows, "outlier") if summary.outlier_rows else "no outliers"
    sentence = f"{name} passed, with {found} in {counted(summary.rows_checked, 'row')}"
    return "; ".join([sentence, *_outcome(summary)]) + "."


def state(summary: Summary) -> State:
    return "warned" if summary.status == "passed" and cautions(summary) else summary.status


def failures(summary: Summary) -> list[str]:
    """A sentence for each reason why the run failed."""
    checks = [f"{check.message} {breaches(check)}".strip() for check in summary.failed_checks]
    return _with_periods(checks, periods_that(summary, "failed"))


def cautions(summary: Summary) -> list[str]:
    """A sentence for each thing that needs attention, though it fails no check."""
    said = list(summary.warnings)
    if summary.status == "passed":
        changes = summary.drift.changes if summary.drift else []
        said += changes if set(changes).isdisjoint(said) else []  # format 1 has no warnings
        if 2 * summary.outlier_rows > summary.rows_checked:
            part = share(summary.outlier_rows, summary.rows_checked)
            said.append(f"Most rows ({part}) hold an outlier.")
    return _with_periods(said, periods_that(summary, "warned"))


def breaches(check: Outcome, most: int = 3) -> str:
    """The check's examples, and how many there are besides."""
    if not (examples := [shorten(example, 120) for example in check.examples[:most]]):
        return ""
    more = check.failures - len(examples)
    return f"Such as {'; '.join(examples)}{f'; and {more:,} more' if more > 0 else ''}."


def graded(summary: Summary) -> str:
    """Such as "5 faults and 1 event". Empty if there are none."""
    counts = ((summary.grades.get(grade), grade) for grade in ("fault", "suspect", "event"))
    parts = [counted(count, grade) for count, grade in counts if count]
    raw = f", with {counted(summary.excluded_values, 'raw value')} that resampling kept out"
    return listed(parts) + raw * bool(summary.excluded_values) if parts else ""


def periods_that(summary: Summary, status: PeriodStatus) -> list[Period]:
    """Of those that this run judged. A failed one is judged by every run until it is settled."""
    return [period for period in summary.periods if period.status == status]


def labels(periods: list[Period]) -> str:
    """The newest are named first."""
    return listed([period.label for period in reversed(periods)], 3)


def _with_periods(sentences: list[str], periods: list[Period]) -> list[str]:
    """Adds what the sentences do not yet say of each period, newest first."""
    added = []
    for period in reversed(periods):
        about = " ".join(sentence for sentence in sentences if period.label in sentence)
        if reasons := " ".join(reason for reason in period.reasons if reason not in about):
            added.append(reasons if period.label in reasons else f"{period.label}: {reasons}")
    return sentences + added


def _fault(check: Outcome) -> str:
    return (
        _GATES.get(check.name, shorten(check.name)) if check.kind == "gate" else shorten(check.name)
    )


def _outcome(summary: Summary) -> list[str]:
    done = [
        f"{verb} {counted(count, noun)}"
        for verb, count, noun in (
            ("changed", summary.changed_values, "value"),
            ("dropped", summary.dropped_rows, "row"),
        )
        if count
    ]
    clauses = []
    if done:
        clauses.append(f"cleaning {'would have ' * summary.dry_run}{' and '.join(done)}")
    elif summary.outlier_rows and not summary.estimated_values:
        clauses.append("nothing was changed")
    if summary.estimated_values > summary.changed_values:
        clauses.append(f"the output has {counted(summary.estimated_values, 'estimated value')}")
    if summary.untested_values and not summary.outlier_rows:
        clauses.append(f"{counted(summary.untested_values, 'value')} could not be tested")
    if warned := periods_that(summary, "warned"):
        clauses.append(f"the data is unusual for {labels(warned)}")
    elif summary.has_drifted:
        clauses.append("the data differs from earlier runs")
    elif count := len(cautions(summary)):
        clauses.append(f"it has {counted(count, 'warning')}")
    return clauses
