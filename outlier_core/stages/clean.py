"""Works out what becomes of each flagged value. The result is a patch; no data moves here."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from ..config.dataset import Clean, Dataset
from ..model.arrays import Floats, Ints, Mask, distinct
from ..model.results import Edit, Patch
from ..model.table import Table, pick
from ..stats import estimates
from ..stats.circle import Circle

KEEPS_VALUE = ("flag", "accepted")


def clean(table: Table, findings: pd.DataFrame, dataset: Dataset) -> tuple[pd.DataFrame, Patch]:
    """The findings with their action and new value, and the patch that makes those changes."""
    rows, action = findings["row"].to_numpy(), _actions(findings, dataset.clean)
    dropped = distinct(rows[action == "drop"])
    action[np.isin(rows, dropped)] = "drop"
    counted = action != "accepted"
    by_column = findings.groupby("column", sort=False).indices
    flagged = {name: rows[at[counted[at]]] for name, at in by_column.items()}
    new_value, unrepaired = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    edits = {}
    for name, at in by_column.items():
        at = at[~np.isin(action[at], [*KEEPS_VALUE, "drop"])]
        for kind in set(action[at]) - {"blank"}:
            own = at[action[at] == kind]
            if name in table.columns:
                repair = _Repair(table, name, flagged, dataset)
                new_value[own] = repair.values(kind, findings.iloc[own])
            unrepaired[own] = np.isnan(new_value[own])
        # A point's coordinate that is within its bounds stays exactly as written.
        at = at[new_value[at] != findings["value"].to_numpy()[at]]
        changed, first = np.unique(rows[at], return_index=True)
        edits[name] = Edit(changed, new_value[at][first])
    for name, coded in table.coded_missing.items():
        edits[name] = _blanking(edits.get(name), coded)
    reason = findings["reason"]
    if unrepaired.any():
        note = (
            "; '" + pd.Series(action, findings.index) + "' has no honest value here: set to missing"
        )
        reason = reason.mask(unrepaired, reason.str.rstrip(".") + note)
        action[unrepaired] = "blank"
    findings = findings.assign(action=pd.array(action, "str"), new_value=new_value, reason=reason)
    edits = {name: edit for name, edit in edits.items() if len(edit.rows)}
    return findings, Patch(edits, dropped, distinct(rows[counted]))


def _actions(findings: pd.DataFrame, rules: Clean) -> np.ndarray:
    """Each line's action. All lines about one value get the same."""
    action = np.full(len(findings), rules.action, "U11")
    for name, kind in rules.by_column.items():
        action[findings["column"] == name] = kind
    action[(findings["cause"] == "sentinel") & (action != "flag")] = "blank"
    if rules.by_cause and len(findings):
        chosen = findings["cause"].map(rules.by_cause)
        chosen = chosen.groupby([findings["row"], findings["column"]]).transform("first")
        action[chosen.notna()] = chosen.dropna()
    # A ragged row has no one cell to change.
    action[(findings["column"] == "") & (action != "drop")] = "flag"
    action[findings["action"] == "accepted"] = "accepted"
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
        self.circle = Circle.of(self.name, self.column.values, self.dataset)

    def values(self, action: str, lines: pd.DataFrame) -> Floats:
        rows = lines["row"].to_numpy()
        match action:
            case "median":
                values = self._medians()[self.table.group_of(rows)]
            case "interpolate":
                values = self._interpolated(rows)
            case "clip":
                values = self._clipped(lines)
            case _:
                values = lines.groupby("row")["expected"].transform("first").to_numpy()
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
        circle = Circle.of(pair[0], lon, self.dataset)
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

    def _clipped(self, lines: pd.DataFrame) -> Floats:
        written, lower, upper = (lines[key].to_numpy() for key in ("value", "lower", "upper"))
        value = written
        if circle := self.circle:
            # A rule's plain limits are not angles: 400 breaks `max: 360`.
            arc = np.isfinite(lower + upper + value)
            arc &= (lower > upper) | np.isfinite(lines["severity"].to_numpy())
            upper = np.where(arc & (lower > upper), upper + circle.period, upper)
            value = value.copy()
            value[arc] = circle.near(value[arc], (lower + upper)[arc] / 2)
        if self.column.whole:  # the nearest whole number may be outside the bound
            lower, upper = np.ceil(lower), np.floor(upper)
        bounds = pd.DataFrame({"upper": upper, "lower": lower}).where(
            np.column_stack([value > upper, value < lower])
        )
        bounds = bounds.groupby(lines["row"].to_numpy())
        upper, lower = bounds["upper"].transform("min"), bounds["lower"].transform("max")
        moved = np.where(upper.notna(), upper, lower)
        if circle and arc.any():
            moved[arc] = circle.wrap(moved[arc])
        bounded = (
            lines[["lower", "upper"]].notna().any(axis=1).groupby(lines["row"]).transform("any")
        )
        return np.asarray(np.where(np.isnan(moved) & bounded.to_numpy(), written, moved))
