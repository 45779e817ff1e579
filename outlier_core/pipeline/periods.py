"""Which periods of a growing table a run judges, and what becomes of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..config.dataset import Dataset
from ..model.calendar import Calendar
from ..model.summary import Period, PeriodStatus
from ..model.table import Times
from ..model.wording import counted
from ..stages.measures import ROWS
from ..store.ledger import Entry, Ledger, read_ledger, read_measures
from ..store.runs import RunStore
from ..validation.departures import FEWEST, departures
from ..validation.periods import History
from .opening import Opened

_MOST_JUDGED = 1000
"""Of the periods that no run has seen. Older ones are only history."""
_LIVE = timedelta(days=7)
"""A table whose newest row is older is a replay or an archive, of which the clock says nothing."""


class Fault(NamedTuple):
    check: str
    """The name of the gate or validation that it fails."""
    what: str
    """By which an acceptance knows it again."""
    sentence: str
    column: str = ""


@dataclass
class Periods:
    """Numbers are those of the calendar."""

    calendar: Calendar
    dataset: Dataset
    before: Ledger
    digests: dict[int, str]
    first: int
    newest: int
    """Of those that were read."""
    today: int
    is_partial: bool
    """Whether older periods were left unread."""
    measures: pd.DataFrame | None = None

    @classmethod
    def of(
        cls, opened: Opened, calendar: Calendar, digests: dict[int, str], oldest_rows: int
    ) -> "Periods":
        before, today = read_ledger(opened.run.store), calendar.number_at(opened.run.started)
        if before.calendar != str(calendar):
            before = Ledger(calendar=str(calendar))
        # One row dated next year must not make every period until then a missing one.
        first, newest = min(digests), max([it for it in digests if it <= today + 1] or digests)
        was = before.entries.get(first)
        if opened.sequel:
            first = max(opened.sequel.period, before.first)
        elif was and was.is_settled and was.rows > oldest_rows and before.first <= first < newest:
            first += 1  # a window of the latest days is moving past it
        return cls(
            calendar, opened.plan.source, before, digests, first, newest, today, bool(opened.sequel)
        )

    def measured(self, measures: pd.DataFrame, store: RunStore) -> "Periods":
        """With this run's measures, after those that earlier runs took of older periods."""
        measures, stored = (
            measures.loc[self.first :],
            read_measures(store) if self.before.entries else None,
        )
        return replace(
            self,
            measures=measures
            if stored is None
            else pd.concat([stored.loc[: self.first - 1], measures]),
        )

    @cached_property
    def numbers(self) -> list[int]:
        """Those that were read, and those that should have been."""
        known = [
            it for it in self.before.entries if it >= self.first and self.before.entries[it].rows
        ]
        last = max([self.newest + self._overdue, *(it for it in known if it <= self.today)])
        start = min(max(self.before.entries, default=self.first) + 1, self.first)
        run = range(max(start, last - _MOST_JUDGED), last + 1)
        return sorted({*run, *known, *(it for it in self.digests if it >= self.first)})

    @cached_property
    def open(self) -> list[int]:
        """New, changed, or not yet settled."""
        entries, oldest = self.before.entries, self.newest - _MOST_JUDGED
        return [
            number
            for number in self.numbers
            if (not (it := entries.get(number)) and number >= oldest)
            or (it and (not it.is_settled or it.digest != self.digests.get(number, "")))
        ]

    @cached_property
    def gated(self) -> list[int]:
        """Those that `fail_if` limits. A first run finds a long past, which it cannot mend."""
        if self.before.entries:
            return self.open or [self.newest]
        return [it for it in self.open if it >= self.newest - self.is_running(self.newest)]

    def is_running(self, number: int) -> bool:
        return number >= self.today

    def is_filling(self, number: int) -> bool:
        """Whether more rows may be on their way."""
        if number != self.newest or self.is_running(number):
            return self.is_running(number)
        was = self.before.entries.get(number)
        return not self._is_live and not (was and any(it.startswith("rows ") for it in was.faults))

    @property
    def _is_live(self) -> bool:
        return self._is_recent(self.today - self.newest)

    def _is_recent(self, lag: int) -> bool:
        return lag * self.calendar.length <= max(_LIVE, 2 * self.calendar.length)

    @property
    def _overdue(self) -> int:
        """How many periods after the newest row earlier runs would have had by now."""
        lags = self.before.lags
        is_known = len(lags) >= FEWEST and self._is_recent(max(lags))
        return max(self.today - self.newest - max(int(np.median(lags)), 1), 0) if is_known else 0

    @cached_property
    def history(self) -> History:
        assert self.measures is not None
        measures = self.measures.reindex(self.measures.index.union(self.numbers))
        measures[ROWS] = measures[ROWS].fillna(0)
        return History(measures, self.calendar.seasons)

    def is_accepted(self, number: int, faults: Sequence[Fault]) -> bool:
        was = self.before.entries.get(number)
        return {it.what for it in faults} <= set(was.accepted if was else ()) or self._is_real(
            number
        )

    def _is_real(self, number: int) -> bool:
        """Whether the config's `accept` covers the whole period."""
        start, end = self.calendar.starts(np.array([number, number + 1]))
        clock = Times(np.array([start]), self.calendar.zone)
        return any(
            (not rule.start or clock.moment(rule.start) <= start)
            and (not rule.to or clock.moment(rule.to, earliest=False) >= end - 1)
            for rule in self.dataset.accept
            if not (rule.where or rule.columns)
        )

    def judge(self, held: Mapping[int, list[Fault]]) -> "Judgement":
        """`held` is what gates and validation hold against each period."""
        entries, is_open = dict(self.before.entries), set(self.open)
        judged: list[Period] = []
        standing = {}
        for number, entry in entries.items():
            if not entry.is_settled:
                self.history.set_spoiled(number, entry.spoiled)
        for number in self.numbers:
            faults = held.get(number, [])
            if number in is_open or (faults and not self.is_accepted(number, faults)):
                entries[number], standing[number] = self._judge_one(number, faults)
                self.history.set_spoiled(number, entries[number].spoiled)
                judged += filter(None, [entries[number].period])
            elif number not in entries:
                entries[number] = Entry(
                    digest=self.digests.get(number, ""), rows=self.history.rows(number)
                )
        lags = (
            self.before.lags
            if any(standing.values())
            else [*self.before.lags[-13:], self.today - self.newest]
        )
        first = self.before.first if self.is_partial else self.first
        ledger = Ledger(
            calendar=self.before.calendar,
            first=first,
            entries=dict(sorted(entries.items())),
            lags=lags,
        )
        return Judgement(
            ledger, self.history.measures, judged, standing, self.history.normal_before(self.newest)
        )

    def _judge_one(self, number: int, faults: list[Fault]) -> tuple[Entry, list[Fault]]:
        """Its entry, and the faults that nobody has accepted."""
        was, is_filling = self.before.entries.get(number), self.is_filling(number)
        comparison = self.history.comparison(number, is_filling)
        if not (comparison.rows or comparison.expects_rows):  # such as a day that is always closed
            faults = [it for it in faults if it.check != "rows_below"]
        drifts = [Fault("drift", *it) for it in departures(comparison)]
        faults, accepted = [*faults, *drifts], was.accepted if was else []
        standing = [] if self._is_real(number) else [it for it in faults if it.what not in accepted]
        status: PeriodStatus = "accepted" if faults else "filling" if is_filling else "passed"
        if standing:
            is_soft = not self.dataset.fail_if.drift and all(it in drifts for it in standing)
            status = "warned" if is_soft else "failed"
        period = Period(
            start=self.calendar.start(number),
            label=self.calendar.label(number),
            rows=int(comparison.rows),
            status=status,
            reasons=[it.sentence for it in faults],
        )
        entry = Entry(
            digest=self.digests.get(number, ""),
            rows=period.rows,
            period=period,
            faults=[it.what for it in faults],
            accepted=accepted,
            spoiled=sorted({it.column for it in standing if it in drifts}),
        )
        return entry, standing

    def lost(self) -> list[str]:
        """A warning if the table has lost much more of its past than it has gained."""
        entries = self.before.entries
        gone = [
            it
            for it, entry in entries.items()
            if self.before.first <= it < self.first and entry.rows
        ]
        if self.is_partial or len(gone) <= 2 * (self.newest - max(entries, default=0)) + 1:
            return []
        label = self.calendar.label(self.first)
        return [f"The source no longer has {counted(len(gone), 'period')} before {label}."]


@dataclass(frozen=True)
class Judgement:
    ledger: Ledger
    measures: pd.DataFrame
    periods: list[Period]
    standing: dict[int, list[Fault]]
    """What nobody has accepted."""
    normal: int
    """How many periods there are to judge the newest by."""

    def sentences(self, check: str) -> list[str]:
        """Newest first, each with its period."""
        periods = {
            number: entry.period
            for number, entry in self.ledger.entries.items()
            if number in self.standing
        }
        return [
            f"{period.label}: {fault.sentence}"
            for number, period in reversed(periods.items())
            for fault in self.standing[number]
            if period and fault.check == check
        ]
