"""Runs the detectors, and shrinks each verdict at once to its findings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..io.snapshot import Snapshot
from ..model.arrays import Ints, Mask
from ..model.results import Detection, Gap, Trial
from ..model.summary import PickedModel
from ..model.table import Table
from .decide import accept, vote
from .findings import described, flagged_lines, joined, with_cells
from .plan import subjects
from .readings import judge_against, readings_of, shared_groups


def detect(
    table: Table,
    snapshot: Snapshot,
    dataset: Dataset,
    screened: pa.Table,
    reference: Table | None = None,
    observe: Callable[[Trial], object] = lambda trial: None,
) -> Detection:
    """`screened` has the table's invalid cells and sentinels. `observe` sees each full verdict."""
    flags, untested, models = [], [], []
    for order, trial in _trials(table, dataset, reference):
        observe(trial)
        flags.append(_with_filled(flagged_lines(trial, order), table, dataset))
        untested += _untested(trial, table)
        models += [
            PickedModel(detector=trial.name, subject=trial.subject, model=model, groups=len(groups))
            for model, groups in trial.verdict.models.items()
        ]
        screened = _with_bounds(screened, trial, table)
        del trial  # or two verdicts on a large table would be held at once
    found = joined(flags)
    won = vote(found, untested, dataset)
    findings = described(joined([screened, found.filter(won)]), table, snapshot, dataset)
    outvoted = (
        findings[:0] if won.all() else described(found.filter(~won), table, snapshot, dataset)
    )
    return Detection(accept(findings, table, snapshot, dataset), outvoted, untested, models)


def _trials(table: Table, dataset: Dataset, reference: Table | None) -> Iterator[tuple[int, Trial]]:
    # Detectors that judge the same readings share them.
    panels: dict[tuple[tuple[str, ...], bool, bool], list[int]] = defaultdict(list)
    for order, detector in enumerate(dataset.detectors):
        for names in subjects(detector, dataset):
            panels[names, detector.uses_time, "rows" in detector.judges].append(order)
    for (names, timed, joint), panel in panels.items():
        readings, rows = readings_of(table, names, dataset, timed=timed, joint=joint)
        for order in panel:
            detector = dataset.detectors[order]
            if reference is None or detector.is_rule:
                verdict = detector.judge(readings)
            else:
                trusted, _ = readings_of(reference, names, dataset, timed=timed, joint=joint)
                verdict = judge_against(
                    detector, readings, trusted, shared_groups(table, reference)
                )
            yield order, Trial(dataset.detector_names[order], detector, readings, verdict, rows)
            del verdict


def _untested(trial: Trial, table: Table) -> list[Gap]:
    names = trial.readings.names
    rows = trial.table_rows(np.flatnonzero(np.isnan(trial.verdict.score)))
    reasons = Counter(trial.verdict.untested)
    if len(trial.readings) < table.size:
        held = np.sum([~np.isnan(table.columns[name].values) for name in names], 0, np.int16)
        skipped: dict[str, Mask | np.bool_] = {}
        if len(names) > 1:
            skipped["another value in the row is missing"] = (held > 0) & (held < len(names))
        if trial.readings.time is not None:
            skipped["the row has no time"] = (held == len(names)) & ~table.timed()
        for reason, mask in skipped.items():
            reasons[reason] = int(mask.sum())
            rows = np.concatenate([rows, np.flatnonzero(mask)])
    return [Gap(trial.name, names, rows, dict(+reasons))] if len(rows) else []


def _with_bounds(screened: pa.Table, trial: Trial, table: Table) -> pa.Table:
    """Gives invalid cells their group's bounds, from the first detector that has just one pair."""
    readings = trial.readings
    if not len(screened) or trial.detector.uses_time or readings.values.ndim > 1:
        return screened
    own = pc.and_(
        pc.equal(screened["column"], trial.subject), pc.equal(screened["cause"], "invalid")
    )
    unbounded = pc.and_(pc.is_nan(screened["lower"]), pc.is_nan(screened["upper"]))
    groups = table.group_of(screened["row"].to_numpy())
    wanted = pc.and_(own, unbounded).to_numpy() & (np.diff(readings.offsets) > 0)[groups]
    if not wanted.any():
        return screened
    for name, values in trial.verdict.band(readings.offsets[groups[wanted]])._asdict().items():
        column = screened[name].to_numpy().copy()
        column[wanted] = values
        screened = with_cells(screened, **{name: column})
    return screened


def _with_filled(found: pa.Table, table: Table, dataset: Dataset) -> pa.Table:
    """Adds the values that resampling filled in from a flagged reading."""
    fill = dataset.resample.fill if dataset.resample else None
    if fill is None or not len(found):
        return found
    parts = [found]
    for name in found["column"].unique().to_pylist():
        column = table.columns[name]
        if column.filled is None:
            continue
        own = found.filter(pc.equal(found["column"], name))
        rows, line = _filled_from(own["row"].to_numpy(), column.filled, fill)
        copies, values = own.take(line), column.values[rows]
        inside = (values >= copies["lower"].to_numpy()) & (values <= copies["upper"].to_numpy())
        reason = pc.utf8_replace_slice(copies["reason"], 0, 0, "Filled in from a flagged reading: ")
        copies = with_cells(copies, row=rows, value=values, reason=reason)
        parts.append(copies.filter(~inside | (own["subject"][0].as_py() != name)))
    return joined(parts)


def _filled_from(flagged: Ints, filled: Mask, fill: str) -> tuple[Ints, Ints]:
    """The filled rows that lean on a flagged row, each with its place in `flagged`."""
    rows, others = np.flatnonzero(filled), np.flatnonzero(~filled)
    line_of = np.full(len(filled), -1)
    line_of[flagged] = np.arange(len(flagged))
    after = np.searchsorted(others, rows)
    before, following = (line_of[others.take(at, mode="clip")] for at in (after - 1, after))
    line = {"ffill": before, "bfill": following}.get(fill, np.maximum(before, following))
    return rows[line >= 0], line[line >= 0]
