"""Tells each `notify` address what has happened since it was last told."""

import hashlib
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from ..config.notify import sender_for
from ..model.summary import Period, PeriodStatus, Summary
from ..model.wording import counted
from ..report.links import report_link
from ..report.verdict import cautions, failures, graded, labels, periods_that, verdict
from ..store.runs import RunStore

_MARKER = "alerts"
_MISSED_RUNS = 200
_MOST_CHARACTERS, _FEWEST_CHARACTERS = 1800, 450
_CUT_SHORT = re.compile(r"And [\d,]+ more\.")
_NUMBER_OR_NAME = re.compile(r"('[^']*')|[-−+]?\d[\d,.]*(?:\s+[a-z]+)?")


@dataclass(frozen=True)
class _Told:
    """What an address knows of the dataset."""

    run: str
    state: str = "passed"
    periods: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def after(self, run: Summary) -> "_Told":
        told = replace(self, run=run.run_id, state=_state(run))
        if run.status == "error":  # it has seen no data, so all that was wrong still is
            return told
        periods = [_period_id(it) for it in run.periods if it.status in ("failed", "warned")]
        return replace(told, periods=periods, warnings=list(map(_gist, _warnings(run))))

    def new_periods(self, run: Summary, status: PeriodStatus) -> list[Period]:
        return [it for it in periods_that(run, status) if _period_id(it) not in self.periods]


def send_alerts(store: RunStore, latest: Summary, urls: list[str], report_url: str | None) -> int:
    """Returns how many addresses could not be reached. The next run tries those again."""
    marker, unsent = store.marker(_MARKER), 0
    # The latest run is passed in, as a full disk may have kept it out of the store.
    earlier = [run_id for run_id in store.run_ids()[:_MISSED_RUNS] if run_id < latest.run_id]
    for url in urls:
        address = hashlib.sha256(url.encode()).hexdigest()[:16]
        told = _Told(**marker.setdefault(address, {"run": (earlier or [""])[0]}))
        missed = store.summaries([run_id for run_id in earlier if run_id > told.run])
        events = []
        for run in [*reversed([store.located(run) for run in missed]), latest]:
            if headline := _news(run, told):
                events.append((headline, run))
            told = told.after(run)
        if events and not _send(url, events[::-1], report_url):
            unsent += 1
        else:
            marker[address] = asdict(told)
    with suppress(OSError):
        store.set_marker(_MARKER, marker)
    return unsent


def _state(run: Summary) -> str:
    """A dataset that fails for another reason than before is in another state."""
    reasons = sorted(check.name for check in run.failed_checks)
    if run.error:  # its numbers, such as ports and lines, change while its cause stays
        reasons.append(_digest(re.sub(r"\d+", "", run.error)))
    return ", ".join(
        [run.status, *reasons, *["drifted"] * (run.status == "passed" and run.has_drifted)]
    )


def _period_id(period: Period) -> str:
    return f"{period.start.isoformat()} {period.status}"


def _warnings(run: Summary) -> list[str]:
    """Without those about drift and periods, which are news in their own way."""
    known = [*(run.drift.changes if run.drift else ())]
    known += [reason for period in run.periods for reason in period.reasons]
    said = (it for it in cautions(run) if not _CUT_SHORT.fullmatch(it))
    return [it for it in said if not any(reason in it for reason in known)]


def _gist(warning: str) -> str:
    """The same while only its counts change. Digits in quoted names count."""
    return _digest(_NUMBER_OR_NAME.sub(r"\1", warning))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _news(run: Summary, told: _Told) -> str | None:
    changed = _state(run) != told.state
    if run.status == "error":
        return "could not run" if changed else None
    failed, warned = told.new_periods(run, "failed"), told.new_periods(run, "warned")
    if failed or (changed and run.status == "failed"):
        failed = failed or periods_that(run, "failed")
        return f"failed for {labels(failed)}" if failed else "failed"
    if warned:
        turn = f"drifted for {labels(warned)}"
    elif changed and run.has_drifted:
        turn = "drifted"
    else:
        turn = "recovered" * (changed and not periods_that(run, "failed"))
    new = {
        "new warning": sum(_gist(it) not in told.warnings for it in _warnings(run)),
        "new outlier": run.recent_outliers if run.new_outliers is None else run.new_outliers,
    }
    counts = " and ".join(counted(count, noun) for noun, count in new.items() if count)
    return " and ".join(filter(None, [turn, counts and f"has {counts}"])) or None


def _send(url: str, events: list[tuple[str, Summary]], report_url: str | None) -> bool:
    """One message for all the events, newest first, cut to a size that the address takes."""
    if not (sender := sender_for(url)):
        return False
    headline, run = events[0]
    title, link = f"{run.dataset} {headline}", report_link(run, report_url)
    is_well = headline.startswith("recovered") and not cautions(run)
    kind = "failure" if run.status != "passed" else "success" if is_well else "warning"
    room = min(_MOST_CHARACTERS, *(service.body_maxlen for service in sender)) - len(title)
    # An address may refuse a message for a limit that is not known, so a short one is tried too.
    sizes = room, min(room, _FEWEST_CHARACTERS)
    bodies = dict.fromkeys(_body(events, link, size) for size in sizes)
    return any(sender.notify(body, title, kind, body_format="text") for body in bodies)


def _body(events: list[tuple[str, Summary]], link: str | None, room: int) -> str:
    (_, run), earlier = events[0], events[1:]
    lines = [
        verdict(run),
        run.error,
        *(f"Failed: {reason}" for reason in failures(run)),
        *(f"Warning: {reason}" for reason in cautions(run)),
        graded(run) and f"Found {graded(run)}.",
        *(f"- {line}" for line in run.worst),
        f"Estimated values: {run.estimated_values:,}." if run.estimated_values else "",
    ]
    lines += [
        f"Earlier, at {run.started:%Y-%m-%d %H:%M} UTC, it {what}. {verdict(run)}"
        for what, run in earlier
    ]
    end = f"\nReport: {link}" if link else ""
    more = "\n… The report and `outliers history` have more."
    text = "\n".join(filter(None, lines))
    if len(text + end) > room:
        text = text[: max(room - len(end + more), room // 3)] + more
    return (text + end)[:room]
