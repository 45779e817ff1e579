"""The gates that every run has, and those of `fail_if`."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ..config.checks import FailIf
from ..model.fields import spell_duration
from ..model.summary import Drift, Outcome
from ..model.wording import cut_short
from .tally import Tally

DEFAULT_CHANGED_SHARE, DEFAULT_CHANGED_ROWS = 0.1, 10


def default_gates(whole: Tally, dropped: int, limits: FailIf) -> Iterator[Outcome]:
    """These look at the whole table, as all of it is published."""
    if not whole.rows:
        yield _gate("rows", False, "The source has no rows.")
    elif dropped == whole.rows:
        yield _gate("rows", False, "Cleaning would drop every row.")
    for name, count in whole.readings.items():
        if whole.texts[name] > count:
            found = _share(whole.texts[name], whole.texts[name] + count, "filled cells")
            message = (
                f"In '{name}', {found} are no numbers. Check the source, or exclude the column."
            )
            yield _gate(f"numbers in {name}", False, message)

    if limits.changed_share is None:
        passed = whole.repaired_rows <= max(
            DEFAULT_CHANGED_ROWS, DEFAULT_CHANGED_SHARE * whole.rows
        )
        limit = f"the default limit is {DEFAULT_CHANGED_SHARE:.0%}, or {DEFAULT_CHANGED_ROWS} rows"
        advice = "" if passed else " If that is intended, raise fail_if.changed_share."
        found = _share(whole.repaired_rows, whole.rows, "rows")
        yield _gate("changed_share", passed, f"Cleaning changes or drops {found}; {limit}.{advice}")


def limit_gates(recent: Tally, limits: FailIf) -> Iterator[Outcome]:
    """These look at a batch, or at one period."""
    # No detector has tested a cell of text, or a column with no reading at all.
    unread = sum(
        recent.texts[name] if count else recent.rows for name, count in recent.readings.items()
    )
    values = recent.readings.total() + unread
    emptiest = min(recent.readings, key=recent.readings.__getitem__, default="")
    missing = recent.rows - recent.readings.get(emptiest, recent.rows)
    shares = {
        "outlier_share": ("Outliers are", recent.outlier_rows, recent.rows, "rows"),
        "changed_share": ("Cleaning changes or drops", recent.changed_rows, recent.rows, "rows"),
        "missing_share": (f"'{emptiest}' is missing in", missing, recent.rows, "rows"),
        "untested_share": ("Detectors could not test", recent.untested + unread, values, "values"),
    }
    for name, (lead, count, total, unit) in shares.items():
        if (limit := getattr(limits, name)) is not None:
            message = f"{lead} {_share(count, total, unit)}; the limit is {100 * limit:.4g}%."
            yield _gate(name, count / max(total, 1) <= limit, message)
    if limits.rows_below is not None:
        message = f"There are {recent.rows:,} rows; at least {limits.rows_below:,} are required."
        yield _gate("rows_below", recent.rows >= limits.rows_below, message)


def state_gates(
    limits: FailIf, newest: datetime | None, now: datetime, drift: Drift
) -> Iterator[Outcome]:
    if limits.older_than:
        yield _freshness(newest, now, limits.older_than)
    if limits.drift:
        yield _gate(
            "drift",
            drift.state != "drifted",
            " ".join([*cut_short(drift.changes, 3), drift.message]),
        )


def _freshness(newest: datetime | None, now: datetime, limit: timedelta) -> Outcome:
    if newest is None:
        return _gate("older_than", False, "No row has a time.")
    # A time that names no zone is on this machine's clock.
    age = now - (newest if newest.tzinfo else newest.replace(tzinfo=now.astimezone().tzinfo))
    hours = age / timedelta(hours=1)
    shown = f"{hours:.1f} hours" if hours < 72 else f"{age.days:,} days"
    message = f"The newest row, at {newest}, is {shown} old; the limit is {spell_duration(limit)}."
    return _gate("older_than", age <= limit, message)


def _share(count: int, total: int, unit: str) -> str:
    return f"{count:,} of {total:,} {unit} ({100 * count / max(total, 1):.3g}%)"


def _gate(name: str, passed: bool, message: str) -> Outcome:
    return Outcome(kind="gate", name=name, passed=passed, message=message)
