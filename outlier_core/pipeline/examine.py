"""The stages that hold a table. They work on whole groups: all, or a cluster's partition."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from attrs import evolve, frozen

from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints, Mask
from ..model.finding import Findings
from ..model.patch import Patch
from ..model.summary import PickedModel, Untested
from ..model.table import Codes, Times
from ..model.terms import CORRECTED
from ..report.profile.scores import ScoreProfile, profile_scores
from ..report.profile.table import Profile
from ..stages import clean as cleaning
from ..stages import detect as detection
from ..stages import prepare
from ..stages.flags import count_estimates, resampled_flags, value_flags
from ..stages.grid import Grid
from ..stages.measures import from_cells, measure_cells
from ..stages.plan import Plan
from ..stages.prepare import Prepared
from ..stages.resample import resample_cleaned
from ..stages.timeline import Remark, Span
from ..validation.tally import Tally
from .opening import Opened
from .periods import Periods
from .profiling import profile_for_pages
from .stage import Result, stage
from .survey import Survey, period_numbers, survey_of


@frozen(repr=False)
class Loaded(Result):
    opened: Opened
    prepared: Prepared
    survey: Survey
    cells: pd.DataFrame
    """The measures of each period and group."""


@frozen(repr=False)
class Detected(Result):
    loaded: Loaded
    detection: detection.Detection
    scores: list[ScoreProfile]


@frozen(repr=False)
class Cleaned(Result):
    detected: Detected
    findings: Findings
    patch: Patch


@frozen(repr=False)
class Examined(Result):
    """All that is known of some groups once their table is gone."""

    opened: Opened
    rows_read: int
    output_rows: int
    """Before any are dropped."""
    estimates: int
    flags: Patch
    newest: pd.Timestamp | None
    findings: Findings
    outvoted: Findings
    patch: Patch
    coded_missing: dict[str, Ints]
    codes: list[Codes]
    profile: Profile
    whole: Tally
    survey: Survey
    cells: pd.DataFrame
    tallies: dict[int, Tally]
    """Of the periods that gates judge."""
    untested: list[Untested]
    models: list[PickedModel]
    remarks: list[Remark]
    resampled: Snapshot | None

    @property
    def measures(self) -> pd.DataFrame:
        numbers = from_cells(self.cells, bool(self.opened.plan.source.group_by))
        return numbers.join(self.survey.measures) if self.survey.measures.shape[1] else numbers

    @property
    def checked(self) -> Snapshot:
        """The cells of the table that was checked."""
        is_resampled = self.opened.plan.resamples_first
        return self.resampled if self.resampled and is_resampled else self.opened.snapshot


@stage
def load(
    opened: Opened,
    groups: pa.Table | None = None,
    span: Span | None = None,
    survey: Survey | None = None,
) -> Loaded:
    """Parses the columns in use, sets invalid cells and sentinels aside, and checks the rules."""
    prepared = prepare.loaded(opened.snapshot, opened.plan, groups, span)
    periods = period_numbers(prepared.table, opened)
    survey = survey or survey_of(opened, prepared.table, periods)
    cells = measure_cells(prepared.table, opened.plan.source, periods)
    return Loaded(opened.run, opened, prepared.with_findings(survey.findings), survey, cells)


@stage
def resample(loaded: Loaded) -> Loaded:
    """Puts the readings on the config's grid, if it has one that comes before detection."""
    plan = loaded.opened.plan
    return (
        evolve(loaded, prepared=prepare.resampled(loaded.prepared, plan))
        if plan.resamples_first
        else loaded
    )


@stage
def detect(loaded: Loaded) -> Detected:
    """Runs the detectors, and applies the vote and what has been accepted."""
    opened, table, scores = loaded.opened, loaded.prepared.table, []
    dataset = opened.plan.checked
    found = detection.detect(
        loaded.prepared,
        dataset,
        opened.reference,
        lambda trial: scores.append(profile_scores(trial, table, dataset)),
        opened.sample,
    )
    return Detected(loaded.run, loaded, found, scores)


@stage
def clean(detected: Detected) -> Cleaned:
    """Works out what becomes of each flagged value."""
    table, opened = detected.loaded.prepared.table, detected.loaded.opened
    findings, patch = cleaning.clean(table, detected.detection.findings, opened.plan.checked)
    if start := opened.context_rows:  # earlier runs have published those
        findings, patch = findings[findings.row >= start], patch.from_row(start)
    return Cleaned(detected.run, detected, findings, patch)


@stage
def profile(cleaned: Cleaned) -> Examined:
    """Reduces the table to what gates and reports need, and resamples it if that comes last."""
    detected, findings, patch = cleaned.detected, cleaned.findings, cleaned.patch
    loaded, found = detected.loaded, detected.detection
    opened, prepared = loaded.opened, loaded.prepared
    plan, dataset, table = opened.plan, opened.plan.checked, prepared.table

    resampled, remarks = prepared.snapshot if plan.resamples_first else None, prepared.remarks
    output, flags = table, value_flags(table, findings, found.untested, dataset)
    estimates = count_estimates(table, findings) + int(
        (prepared.excluded.action == CORRECTED).sum()
    )
    if dataset.resample and not plan.resamples_first:
        result = resample_cleaned(
            table, prepared.snapshot, plan.source, prepared.span.start, findings, patch
        )
        resampled, remarks, output = result.snapshot, remarks + result.remarks, result.table
        flags = resampled_flags(output, dataset)
        estimates += count_estimates(output, Findings.of())

    reduced = profile_for_pages(opened, prepared, found, findings, patch, detected.scores)
    tally = partial(Tally.of, table, findings, found.untested, dataset)
    periods = loaded.survey.periods
    newest = None
    if table.time and prepared.span.newest != NO_TIME:
        newest = table.time.stamps(np.array([prepared.span.newest]))[0]
    return Examined(
        cleaned.run,
        opened,
        rows_read=prepared.rows_read if opened.rows_read is None else opened.rows_read,
        output_rows=output.size,
        estimates=estimates,
        flags=flags.renumbered(output.numbered),
        newest=newest,
        findings=Findings.joined(
            [replace(findings, row=table.numbered(findings.row)), prepared.excluded]
        ),
        outvoted=replace(found.outvoted, row=table.numbered(found.outvoted.row)),
        patch=patch.renumbered(table.numbered),
        coded_missing={name: table.numbered(rows) for name, rows in table.coded_missing.items()},
        codes=table.codes,
        profile=reduced,
        whole=tally(np.arange(table.size) >= opened.context_rows),
        survey=loaded.survey,
        cells=loaded.cells,
        tallies=_tallies(periods, prepared, plan, tally) if periods else {},
        untested=[
            Untested(detector=it.detector, subject=", ".join(it.columns), reason=why, values=count)
            for it in found.untested
            for why, count in it.reasons.items()
        ],
        models=found.models,
        remarks=remarks,
        resampled=resampled,
    )


def _tallies(
    periods: Periods, prepared: Prepared, plan: Plan, tally: Callable[[Mask], Tally]
) -> dict[int, Tally]:
    times, resample, tallies = prepared.table.time, plan.source.resample, {}
    if not times or not plan.checked.fail_if.model_fields_set - {"drift", "older_than"}:
        return {}
    for number in periods.gated:
        # A period that has only begun is too short for shares, so it shares with the one before.
        ends = periods.calendar.starts(np.array([number - periods.is_running(number), number + 1]))
        ends[1] -= 1
        if resample and plan.resamples_first:  # its bins count, however wide they are
            grid = Grid.starting(resample, Times(np.array([prepared.span.start]), times.zone))
            ends = grid.labels(grid.bins(Times(ends, times.zone)), times)
        tallies[number] = tally((times.utc >= ends[0]) & (times.utc <= ends[1]))
    return tallies
