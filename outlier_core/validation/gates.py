"""The brakes that every run has, and the gates of `fail_if`."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import pandas as pd

from ..config.checks import FailIf
from ..model.fields import spell_duration
from ..model.summary import Check, Drift
from .tally import Tally

BRAKE_SHARE, BRAKE_ROWS = 0.1, 10


def brakes(whole: Tally, findings: pd.DataFrame, dropped: int, limits: FailIf) -> Iterator[Check]:
    """These look at the whole table, as all of it is published."""
    if not whole.rows:
        yield _gate("rows", False, "The source has no rows.")
    elif dropped == whole.rows:
        yield _gate("rows", False, "Cleaning would drop every row.")
    unread = findings[(findings["cause"] == "invalid") & findings["value"].isna()]
    for name in unread["column"].unique():
        if whole.readings.get(name) == 0:
            message = (
                f"No cell of '{name}' holds a number. Check the source, or exclude the column."
            )
            yield _gate(f"numbers in {name}", False, message)
    if limits.changed_share is None:
        passed = whole.changed_rows <= max(BRAKE_ROWS, BRAKE_SHARE * whole.rows)
        limit = f"the default limit is {BRAKE_SHARE:.0%}, or {BRAKE_ROWS} rows"
        advice = "" if passed else " If that is intended, raise fail_if.changed_share."
        found = _share(whole.changed_rows, whole.rows, "rows")
        yield _gate("changed_share", passed, f"Cleaning changes or drops {found}; {limit}.{advice}")


def gates(
    recent: Tally, limits: FailIf, newest: datetime | None, now: datetime, drift: Drift
) -> Iterator[Check]:
    """These look at the rows within `check_last`."""
    values = recent.readings.total()
    emptiest = min(recent.readings, key=recent.readings.__getitem__, default="")
    missing = recent.rows - recent.readings[emptiest]
    shares = {
        "outlier_share": ("Outliers are", recent.outlier_rows, recent.rows, "rows"),
        "changed_share": ("Cleaning changes or drops", recent.changed_rows, recent.rows, "rows"),
        "missing_share": (f"'{emptiest}' is missing in", missing, recent.rows, "rows"),
        "untested_share": ("Detectors could not test", recent.untested, values, "values"),
    }
    for name, (lead, count, total, unit) in shares.items():
        if (limit := getattr(limits, name)) is not None:
            message = f"{lead} {_share(count, total, unit)}; the limit is {100 * limit:.4g}%."
            yield _gate(name, count / max(total, 1) <= limit, message)
    if limits.rows_below is not None:
        message = f"There are {recent.rows:,} rows; at least {limits.rows_below:,} are required."
        yield _gate("rows_below", recent.rows >= limits.rows_below, message)
    if limits.older_than:
        yield _freshness(newest, now, limits.older_than)
    if limits.drift:
        yield _gate(
            "drift", drift.state != "drifted", " ".join([*drift.changes[:3], drift.message])
        )


def _freshness(newest: datetime | None, now: datetime, limit: timedelta) -> Check:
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


def _gate(name: str, passed: bool, message: str) -> Check:
    return Check(kind="gate", name=name, passed=passed, message=message)
