"""A run in one sentence, for its page, the index and alerts."""

from ..model.summary import Summary
from ..model.wording import counted, shorten


def verdict(summary: Summary) -> str:
    name = summary.dataset
    if summary.status == "error":
        cause = shorten(summary.error or "no cause is known", 240)
        return f"{name} could not run: {cause.rstrip('.')}."
    if summary.status == "failed":
        failed = [check.name for check in summary.checks if not check.passed]
        more = f" and {len(failed) - 3} more" if len(failed) > 3 else ""
        which = f" ({', '.join(map(shorten, failed[:3]))}{more})" if failed else ""
        return f"{name} failed {counted(len(failed), 'check')}{which}, so nothing was published."
    found = counted(summary.outlier_rows, "outlier") if summary.outlier_rows else "no outliers"
    sentence = f"{name} passed, with {found} in {counted(summary.rows_checked, 'row')}"
    return "; ".join([sentence, *_outcome(summary)]) + "."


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
    elif summary.outlier_rows:
        clauses.append("nothing was changed")
    if summary.untested_values and not summary.outlier_rows:
        clauses.append(f"{counted(summary.untested_values, 'value')} could not be tested")
    if summary.drift and summary.drift.state == "drifted":
        clauses.append("the data differs from earlier runs")
    return clauses
