"""Tells each `notify` address what has happened since it was last told."""

import hashlib
import re
from contextlib import suppress

from ..config.notify import sender_for
from ..model.summary import Summary
from ..model.wording import counted
from ..report.verdict import verdict
from ..store.runs import RunStore

_MARKER = "alerts"
_MISSED_RUNS = 200
_MOST_CHARACTERS, _FEWEST_CHARACTERS = 1800, 450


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
    with suppress(OSError):
        store.set_marker(_MARKER, told)
    return failures


def _state(run: Summary) -> str:
    """A dataset that fails for another reason than before is in another state."""
    reasons = sorted(check.name for check in run.failed_checks)
    if run.error:  # its numbers, such as ports and lines, change while its cause stays
        reasons.append(hashlib.sha256(re.sub(r"\d+", "", run.error).encode()).hexdigest()[:8])
    return ", ".join(
        [run.status, *reasons, *["drifted"] * (run.status == "passed" and run.has_drifted)]
    )


def _news(run: Summary, state_before: str) -> str | None:
    changed = _state(run) != state_before
    if changed and run.status != "passed":
        return "failed" if run.status == "failed" else "could not run"
    new = run.recent_outliers if run.new_outliers is None else run.new_outliers
    outliers = f"has {counted(new, 'new outlier')}" if new else ""
    turn = ("drifted" if run.has_drifted else "recovered") if changed else ""
    return " and ".join(filter(None, [turn, outliers])) or None


def _send(url: str, events: list[tuple[str, Summary]]) -> bool:
    """One message for all the events, newest first, cut to a size that the address takes."""
    if not (sender := sender_for(url)):
        return False
    headline, run = events[0]
    title = f"{run.dataset} {headline}"
    kind = (
        "failure" if run.status != "passed" else "success" if "recovered" in headline else "warning"
    )
    room = min(_MOST_CHARACTERS, *(service.body_maxlen for service in sender)) - len(title)
    # An address may refuse a message for a limit that is not known, so a short one is tried too.
    bodies = dict.fromkeys(_body(events, size) for size in (room, min(room, _FEWEST_CHARACTERS)))
    return any(sender.notify(body, title, kind, body_format="text") for body in bodies)


def _body(events: list[tuple[str, Summary]], room: int) -> str:
    (_, run), earlier = events[0], events[1:]
    lines = [
        verdict(run),
        run.error,
        *(f"Failed {it.name}: {it.message}" for it in run.failed_checks),
    ]
    lines += [*run.warnings, *(f"- {line}" for line in run.worst)]
    lines += [
        f"Earlier, at {run.started:%Y-%m-%d %H:%M} UTC, it {what}. {verdict(run)}"
        for what, run in earlier
    ]
    link, more = (
        f"\nReport: {run.paths.report}" * bool(run.paths.report),
        "\n… The report and `outliers history` have more.",
    )
    text = "\n".join(filter(None, lines))
    if len(text + link) > room:
        text = text[: max(room - len(link + more), room // 3)] + more
    return (text + link)[:room]
