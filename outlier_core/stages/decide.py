"""Decides which flags count: by the detectors' vote, and by what the user has accepted."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..io.cells import as_mask, matches, trimmed
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Mask
from ..model.results import Gap
from ..model.table import Table
from .findings import cells_at
from .plan import subjects

_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"


def vote(found: pa.Table, untested: list[Gap], dataset: Dataset) -> Mask:
    """Which lines win. A detector that could not test a value abstains on it."""
    won = np.ones(len(found), bool)
    if dataset.vote == "any" or not len(found):
        return won
    is_rule = np.array([detector.is_rule for detector in dataset.detectors])
    cast = ~is_rule[found["order"].to_numpy()]
    voters = {
        name: {column for names in subjects(detector, dataset) for column in names}
        for name, detector in zip(dataset.detector_names, dataset.detectors, strict=True)
        if not detector.is_rule
    }
    all_rows = found["row"].to_numpy()
    for column, lines in pd.Series(cast).groupby(found["column"].to_numpy()).indices.items():
        lines = lines[cast[lines]]
        rows, line_row, votes = np.unique(all_rows[lines], return_inverse=True, return_counts=True)
        present = np.full(len(rows), sum(column in judged for judged in voters.values()))
        for gap in untested:
            if gap.detector in voters and column in gap.columns:
                present -= np.isin(rows, gap.rows)
        needed = {"majority": present // 2 + 1, "all": present}.get(str(dataset.vote), dataset.vote)
        won[lines] = (votes >= needed)[line_row]
    return won


def accept(
    findings: pd.DataFrame, table: Table, snapshot: Snapshot, dataset: Dataset
) -> pd.DataFrame:
    """Marks the findings that an `accept` entry covers."""
    if not dataset.accept or findings.empty:
        return findings
    rows = findings["row"].to_numpy()
    named = list(dict.fromkeys(name for rule in dataset.accept for name in rule.where))
    cells = cells_at(rows, named, table, snapshot) if named else None
    for rule in dataset.accept:
        covered = (findings["action"] != "accepted").to_numpy(copy=True)
        if table.time and (rule.start or rule.to):
            time = table.time.utc[rows]
            covered &= time != NO_TIME
            if rule.start:
                covered &= time >= table.time.moment(rule.start)
            if rule.to:
                covered &= time <= table.time.moment(rule.to, earliest=False)
        for name, values in rule.where.items():
            assert cells
            covered &= holds(cells[name], values)
        findings.loc[covered, "action"] = "accepted"
        if rule.note:
            findings.loc[covered, "reason"] += f" (accepted: {rule.note})"
    return findings


def holds(cells: pa.ChunkedArray, values: list[str]) -> Mask:
    """Whether each cell is one of the values, which a config gives as text."""
    texts, values = trimmed(cells).fill_null(""), [value.strip() for value in values]
    if pa.types.is_boolean(cells.type):
        values = [value.lower() for value in values]
    if pa.types.is_timestamp(cells.type):
        values += [f"{value} 00:00:00" for value in values]
    held = as_mask(pc.is_in(texts, pa.array(values, pa.string())))
    # 7 and 7.0 are one number, but the ids 7 and 007 differ, as do two long ones that round alike.
    wanted = [float(value) for value in values if re.fullmatch(_PLAIN_NUMBER, value)]
    if wanted:
        numbers = pc.if_else(matches(texts, _PLAIN_NUMBER), texts, "nan").cast(pa.float64())
        held = held | np.isin(numbers.to_numpy(), wanted)
    return held
