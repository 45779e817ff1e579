"""Works out what becomes of each flagged value. The result is a patch; no data moves here."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from ..config.dataset import Clean, Dataset
from ..model.arrays import Floats, Ints, Mask, Texts, distinct
from ..model.finding import Findings, among, indices
from ..model.patch import Edit, Patch
from ..model.table import Table, pick
from ..model.terms import CORRECTED, KEEPS_VALUE
from ..stats import estimates
from .readings import circle_of


def clean(table: Table, findings: Findings, dataset: Dataset) -> tuple[Findings, Patch]:
    """The findings with their action and new value, and the patch that makes those changes."""
    rows, by_column = findings.row, indices(findings.column)
    action = _actions(findings, by_column, dataset.clean, dataset.incremental)
    for codes in table.codes:  # a cell with a mark says more than its number
        action[
            (findings.column == codes.column)
            & np.isin(rows, codes.rows)
            & ~among(action, [*KEEPS_VALUE, "drop"])
        ] = "flag"
    dropped = distinct(rows[action == "drop"])
    action[np.isin(rows, dropped)] = "drop"
    is_outlier = findings.is_outlier
    flagged = {name: rows[at[is_outlier[at]]] for name, at in by_column.items()}

    new_value, unrepaired = findings.new_value.copy(), np.zeros(len(rows), bool)
    is_edited, edits = ~among(action, [*KEEPS_VALUE, "drop"]), {}
    for name, at in by_column.items():
        at = at[is_edited[at]]
        if (findings.cause[at] == "variant").any():
            spelling = np.where(action[at] == "expected", findings.expected_text[at], None)  # type: ignore[call-overload]
            edits[name] = Edit.joined([Edit(rows[at], spelling)])
            continue
        for kind in set(action[at]) - {"blank", CORRECTED}:
            own = at[action[at] == kind]
            if name in table.columns:
                repair = _Repair(table, name, flagged, dataset)
                new_value[own] = repair.values(kind, findings[own])
            unrepaired[own] = np.isnan(new_value[own])
        # A point's coordinate that is within its bounds stays exactly as written.
        at = at[new_value[at] != findings.value[at]]
        at = at[np.argsort(action[at] == CORRECTED, kind="stable")]  # a repair wins over it
        edits[name] = Edit.joined([Edit(rows[at], new_value[at])])
    for name, coded in table.coded_missing.items():
        edits[name] = _blanking(edits.get(name), coded)

    findings = replace(findings, action=action, new_value=new_value)
    reasons = [
        f"{reason.rstrip('.')}; '{kind}' has no honest value here: set to missing"
        for reason, kind in zip(findings.reason[unrepaired], action[unrepaired], strict=True)
    ]
    findings = findings.changed(unrepaired, action="blank", reason=reasons)
    edits = {name: edit for name, edit in edits.items() if len(edit.rows)}
    return findings, Patch(edits, dropped, distinct(rows[is_outlier]))


def _actions(
    findings: Findings, by_column: dict[str, Ints], rules: Clean, keeps_times: bool
) -> Texts:
    """Each finding's action. All findings that cleaning may act on in one value get the same."""
    action, cause = findings.action.copy(), findings.cause
    is_open = findings.is_outlier & (cause != "rule")
    is_cleaned = is_open & among(findings.grade, rules.grades)
    for name, at in by_column.items():
        deciding = at[is_cleaned[at]]
        at = at[is_open[at] & np.isin(findings.row[at], findings.row[deciding])]
        action[at] = rules.by_column.get(name, rules.action)
        action[at[(cause[at] == "sentinel") & (action[at] != "flag")]] = "blank"
        for own in reversed(indices(cause[deciding]).items()):  # the first finding's cause wins
            if kind := rules.by_cause.get(own[0]):  # type: ignore[call-overload]
                action[at[np.isin(findings.row[at], findings.row[deciding[own[1]]])]] = kind
    # A row with no time would belong to no window.
    action[is_open & (cause == "bad_time") & (action != "drop") & keeps_times] = "flag"
    # A ragged or repeated row has no one cell to change, and text has no median.
    whole_row = (findings.column == "") | (cause == "duplicate")
    action[is_open & whole_row & (action != "drop")] = "flag"
    action[is_open & (cause == "variant") & among(action, ["median", "clip", "interpolate"])] = (
        "flag"
    )
    return action


def _blanking(edit: Edit | None, rows: Ints) -> Edit:
    blanks = Edit(rows, np.full(len(rows), np.nan))
    return Edit.joined([blanks, edit]) if edit else blanks


@dataclass
class _Repair:
    """New values for the flagged cells of one column. NaN where there is no honest one."""

    table: Table
    name: str
    flagged: dict[str, Ints]
    dataset: Dataset

    def __post_init__(self) -> None:
        self.column = self.table.columns[self.name]
        self.circle = circle_of(self.name, self.column.values, self.dataset)

    def values(self, action: str, found: Findings) -> Floats:
        rows = found.row
        match action:
            case "median":
                values = self._medians()[self.table.group_of(rows)]
            case "interpolate":
                values = self._interpolated(rows)
            case "clip":
                values = self._clipped(found)
            case _:
                values = pd.Series(found.expected).groupby(rows).transform("first").to_numpy()
        values = np.where(np.isfinite(values), values, np.nan)
        return np.rint(values) if self.column.whole else values

    def _good(self, name: str) -> Mask:
        column = self.table.columns[name]
        good = ~np.isnan(column.values)
        good[self.flagged.get(name, [])] = False
        return good if column.filled is None else good & ~column.filled

    def _medians(self) -> Floats:
        pair = next((p.columns for p in self.dataset.geo if self.name in p.columns), None)
        if pair is None:
            rows, offsets = self.table.in_order(self._good(self.name))
            return estimates.medians(pick(self.column.values, rows), offsets, self.circle)
        rows, offsets = self.table.in_order(self._good(pair[0]) & self._good(pair[1]))
        lon, lat = (pick(self.table.columns[name].values, rows) for name in pair)
        circle = circle_of(pair[0], lon, self.dataset)
        assert circle
        return estimates.central_points(lon, lat, offsets, circle)[:, pair.index(self.name)]

    def _interpolated(self, rows: Ints) -> Floats:
        table = self.table
        timed = table.timed() if table.time else np.ones(table.size, bool)
        good, offsets = table.in_order(self._good(self.name) & timed)
        if good is None or not len(good):
            return np.full(len(rows), np.nan)
        after, groups = (
            np.searchsorted(table.rank_of(good), table.rank_of(rows)),
            table.group_of(rows),
        )
        bridged = (after > offsets[groups]) & (after < offsets[groups + 1]) & timed[rows]
        left, right, rows = good[after[bridged] - 1], good[after[bridged]], rows[bridged]
        # Without a time, a group's rows are evenly spaced.
        time = table.time.utc if table.time else table.rank_of(np.arange(table.size))
        line = estimates.between(self.column.values, time, left, right, time[rows], self.circle)
        if gap := self.dataset.clean.max_gap:
            line[time[right] - time[left] > gap // timedelta(microseconds=1)] = np.nan
        values = np.full(len(bridged), np.nan)
        values[bridged] = line
        return values

    def _clipped(self, found: Findings) -> Floats:
        written, lower, upper = found.value, found.lower, found.upper
        value = written
        if circle := self.circle:
            # A rule's plain limits are not angles: 400 breaks `max: 360`.
            arc = np.isfinite(lower + upper + value)
            arc &= (lower > upper) | np.isfinite(found.severity)
            upper = np.where(arc & (lower > upper), upper + circle.period, upper)
            value = value.copy()
            value[arc] = circle.near(value[arc], (lower + upper)[arc] / 2)
        if self.column.whole:  # the nearest whole number may be outside the bound
            lower, upper = np.ceil(lower), np.floor(upper)
        bounds = pd.DataFrame({"upper": upper, "lower": lower}).where(
            np.column_stack([value > upper, value < lower])
        )
        bounds = bounds.groupby(found.row)
        upper, lower = bounds["upper"].transform("min"), bounds["lower"].transform("max")
        moved = np.where(upper.notna(), upper, lower)
        if circle and arc.any():
            moved[arc] = circle.wrap(moved[arc])
        bounded = np.isin(found.row, found.row[~np.isnan(np.fmin(found.lower, found.upper))])
        return np.asarray(np.where(np.isnan(moved) & bounded, written, moved))
