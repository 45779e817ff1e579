"""Tells each `notify` address what has happened since it was last told."""

import hashlib

from ..config.notify import sender_for
from ..model.summary import Summary
from ..model.wording import counted
from ..report.verdict import verdict
from ..store.runs import RunStore

_MARKER = "alerts"
_MISSED_RUNS = 200
_EVENTS_SHOWN = 5


def send_alerts(store: RunStore, latest: Summary, urls: list[str]) -> int:
    """Returns how many addresses could not be reached. The next run tries those again."""
    told, failures = store.marker(_MARKER), 0
    # The latest run is passed in, as a full disk may have kept it out of the store.
    earlier = [run_id for run_id in store.run_ids()[:_MISSED_RUNS] if run_id < latest.run_id]
    for url in urls:
        address = hashlib.sha256(url.encode()).hexdigest()[:16]
        last = told.setdefault(address, {"run": (earlier or [""])[0], "state": "passed"})
        missed = store.summaries([run_id for run_id in earlier if run_id > last["run"]])
        runs = [store.located(run) for run in missed]
        events, state = [], last["state"]
        for run in [*reversed(runs), latest]:
            if headline := _news(run, state):
                events.append((headline, run))
            state = _state(run)
        if events and not _send(url, events[::-1]):
            failures += 1
        else:
            told[address] = {"run": latest.run_id, "state": state}
    store.set_marker(_MARKER, told)
    return failures


def _state(run: Summary) -> str:
    """A dataset that fails for another reason than before is in another state."""
    return ", ".join([run.status, *sorted(check.name for check in run.checks if not check.passed)])


def _news(run: Summary, state_before: str) -> str | None:
    changed = _state(run) != state_before
    if changed and run.status != "passed":
        return "failed" if run.status == "failed" else "could not run"
    new = run.recent_outliers if run.new_outliers is None else run.new_outliers
    outliers = f"has {counted(new, 'new outlier')}" if new else ""
    return " and ".join(filter(None, ["recovered" if changed else "", outliers])) or None


def _send(url: str, events: list[tuple[str, Summary]]) -> bool:
    """One message for all the events, newest first."""
    headline, run = events[0]
    parts = [_describe(run)]
    parts += [
        f"Earlier, at {run.started:%Y-%m-%d %H:%M} UTC, it {what}. {_describe(run)}"
        for what, run in events[1:_EVENTS_SHOWN]
    ]
    if len(events) > _EVENTS_SHOWN:
        parts.append(f"`outliers history` has {len(events) - _EVENTS_SHOWN} more earlier events.")
    kind = (
        "failure" if run.status != "passed" else "success" if "recovered" in headline else "warning"
    )
    sender = sender_for(url)
    title, body = f"{run.dataset} {headline}", "\n\n".join(parts)
    return bool(sender and sender.notify(body, title, kind, body_format="text"))


def _describe(run: Summary) -> str:
    failed = [f"Failed {check.name}: {check.message}" for check in run.checks if not check.passed]
    lines = [verdict(run), run.error, *failed[:10], *(f"- {line}" for line in run.worst)]
    return "\n".join(filter(None, [*lines, run.paths.report and f"Report: {run.paths.report}"]))
