"""Takes what is wrong with a period, or a run's drift, as right."""

from collections.abc import Collection
from datetime import datetime

from filelock import Timeout

from ..model.errors import OutlierError
from ..model.summary import Summary
from ..model.wording import cut_short, listed
from .ledger import read_ledger, write_ledger
from .runs import RunStore

_WAIT_SECONDS = 30


def accept_latest(store: RunStore, starts: Collection[datetime] | None = None) -> str:
    """Says what it has accepted: the periods with these `starts`, or else all that is open."""
    run = store.latest_with_data()
    if run is None:
        return "no drift to accept."
    if not (run.periods or run.earlier_periods):
        return _accept_run(store, run)
    try:
        with store.lock(_WAIT_SECONDS):
            lines = _accept_periods(store, starts)
    except Timeout:
        raise OutlierError("A run is under way. Accept when it has finished.") from None
    if starts is None and run.drift and run.has_drifted and not store.is_accepted(run.run_id):
        store.accept(run)
        lines += [
            it for it in run.drift.changes if not it.startswith(tuple(p.label for p in run.periods))
        ]
    return "\n  ".join(["accepted:", *cut_short(lines, 20)]) if lines else "no drift to accept."


def accepted_starts(store: RunStore) -> set[datetime]:
    entries = read_ledger(store).entries.values()
    return {it.period.start for it in entries if it.period and it.status == "accepted"}


def _accept_periods(store: RunStore, starts: Collection[datetime] | None) -> list[str]:
    ledger, lines = read_ledger(store), []
    for entry in ledger.entries.values():
        period = entry.period
        if (
            period
            and entry.status in ("failed", "warned")
            and (starts is None or period.start in starts)
        ):
            entry.accepted, period.status = entry.faults, "accepted"
            lines.append(f"{period.label}: {' '.join(period.reasons)}")
    write_ledger(store, ledger)
    return lines


def _accept_run(store: RunStore, run: Summary) -> str:
    """Refuses a run that is wrong in other ways than drift."""
    if not (run.drift and run.has_drifted) or store.is_accepted(run.run_id):
        return "no drift to accept."
    when = f"{run.started.astimezone():%Y-%m-%d %H:%M}"
    if broken := [
        it.name
        for it in run.failed_checks
        if it.kind == "validation" or it.name.startswith(("rows", "numbers in"))
    ]:
        raise OutlierError(
            f"The run of {when} is not accepted, as it also failed {listed(broken)}."
        )
    store.accept(run)
    return "\n  ".join([f"the run of {when} is the new normal:", *run.drift.changes])
