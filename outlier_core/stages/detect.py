"""Runs the checks, and shrinks each verdict at once to its findings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..config.dataset import Dataset
from ..model.arrays import Ints, Mask
from ..model.deadline import check_deadline
from ..model.finding import Findings, indices
from ..model.summary import PickedModel
from ..model.table import Table
from ..model.terms import CORRECTED, KEPT
from .context import Context
from .decide import accept, vote
from .findings import identified
from .plan import subjects
from .prepare import Prepared
from .readings import readings_of, with_reference
from .reviews import Reviewed
from .trial import Trial, UntestedRows


@dataclass(frozen=True)
class Detection:
    """Rows count within the table that was checked."""

    findings: Findings
    outvoted: Findings
    """Flags that lost the vote."""
    untested: list[UntestedRows]
    models: list[PickedModel]


def detect(
    prepared: Prepared,
    dataset: Dataset,
    reference: Table | None = None,
    observe: Callable[[Trial], object] = lambda trial: None,
    sample: Table | None = None,
) -> Detection:
    """`observe` sees each full verdict. A partition needs the dataset's `sample` of groups."""
    reviewed = Reviewed(prepared.table, prepared.snapshot, dataset, prepared.reviews)
    table, bad = reviewed.without_bad()
    snapshot, screened = prepared.snapshot, Findings.joined([prepared.screened, bad])
    flags: dict[str, list[Findings]] = {name: [] for name in dataset.detector_names}
    untested, models = [], []
    for trial in _trials(Context(table, dataset, sample), reference):
        observe(trial)
        flags[trial.name].append(_with_filled(trial.findings(table), table, dataset))
        untested += _untested(trial, table)
        models += [
            PickedModel(detector=trial.name, subject=trial.subject, model=model, groups=len(groups))
            for model, groups in trial.verdict.models.items()
        ]
        screened = _with_bounds(screened, trial, table)
        del trial  # or two verdicts on a large table would be held at once

    found = Findings.joined(part for parts in flags.values() for part in parts)
    won = vote(found, untested, dataset)
    kept = Findings.joined([screened, found if won.all() else found[won]])
    findings = identified(_without_overruled_events(kept), table, snapshot, dataset)
    outvoted = identified(found[~won], table, snapshot, dataset)
    return Detection(
        reviewed.accept(accept(findings, table, snapshot, dataset)), outvoted, untested, models
    )


def _trials(context: Context, reference: Table | None) -> Iterator[Trial]:
    table, dataset = context.table, context.dataset
    # Checks that judge the same readings share them.
    panels: dict[tuple[tuple[str, ...], bool, bool], list[int]] = defaultdict(list)
    for order, check in enumerate(dataset.detectors):
        for names in subjects(check, dataset):
            panels[names, check.uses_time, "rows" in check.judges].append(order)

    for (names, timed, joint), panel in panels.items():
        readings, rows = readings_of(table, names, dataset, timed=timed, joint=joint)
        training = None
        if reference:
            trusted, _ = readings_of(reference, names, dataset, timed=timed, joint=joint)
            training = with_reference(readings, trusted, table, reference)
        for order in panel:
            check_deadline()
            check = dataset.detectors[order]
            verdict = check.verdict(context.added_to(readings, rows, check), training)
            yield Trial(dataset.detector_names[order], check, readings, verdict, rows)
            del verdict


def _without_overruled_events(found: Findings) -> Findings:
    """A value that one check calls an event and another an outlier is an outlier."""
    is_outlier = found.is_outlier
    if not (is_event := ~is_outlier & (found.action != CORRECTED)).any():
        return found
    kept = ~is_event
    for at in indices(found.column).values():
        kept[at] |= ~np.isin(found.row[at], found.row[at[is_outlier[at]]])
    return found.changed(is_event, action=KEPT)[kept]


def _untested(trial: Trial, table: Table) -> list[UntestedRows]:
    names = trial.readings.names
    has_untested = any(trial.verdict.untested.values())
    rows = trial.table_rows(np.flatnonzero(has_untested and np.isnan(trial.verdict.score)))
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
    return [UntestedRows(trial.name, names, rows, dict(+reasons))] if len(rows) else []


def _with_bounds(screened: Findings, trial: Trial, table: Table) -> Findings:
    """Gives invalid cells their group's bounds, from the first check that has just one pair."""
    readings = trial.readings
    if not len(screened) or trial.check.uses_time or readings.values.ndim > 1:
        return screened
    groups = table.group_of(screened.row)
    wanted = (screened.column == trial.subject) & (screened.cause == "invalid")
    wanted &= np.isnan(screened.lower) & np.isnan(screened.upper)
    wanted &= (np.diff(readings.offsets) > 0)[groups]
    if not wanted.any():
        return screened
    return screened.changed(
        wanted, **trial.verdict.band(readings.offsets[groups[wanted]])._asdict()
    )


def _with_filled(found: Findings, table: Table, dataset: Dataset) -> Findings:
    """Adds the values that resampling filled in from a flagged reading."""
    fill = dataset.resample.fill if dataset.resample else None
    parts = [found]
    for name, at in indices(found.column).items() if fill else ():
        column = table.columns[name]
        if column.filled is None:
            continue
        rows, origins = _filled_from(found.row[at], column.filled, str(fill))
        copies, values = found[at[origins]], column.values[rows]
        inside = (values >= copies.lower) & (values <= copies.upper)
        reason = "Filled in from a flagged reading: " + copies.reason
        copies = replace(copies, row=rows, value=values, reason=reason)
        parts.append(copies[~inside | (copies.subject != name)])
    return Findings.joined(parts)


def _filled_from(flagged: Ints, filled: Mask, fill: str) -> tuple[Ints, Ints]:
    """The filled rows that lean on a flagged row, each with its place in `flagged`."""
    rows, others = np.flatnonzero(filled), np.flatnonzero(~filled)
    line_of = np.full(len(filled), -1)
    line_of[flagged] = np.arange(len(flagged))
    after = np.searchsorted(others, rows)
    before, following = (line_of[others.take(at, mode="clip")] for at in (after - 1, after))
    line = {"ffill": before, "bfill": following}.get(fill, np.maximum(before, following))
    return rows[line >= 0], line[line >= 0]
