"""The stages that hold a table. They work on whole groups: all, or a cluster's partition."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
from attrs import evolve, frozen

from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints
from ..model.finding import Findings
from ..model.patch import Patch
from ..model.summary import PickedModel, Untested
from ..model.table import Codes, Times
from ..report.profile.distribution import Distribution
from ..report.profile.scores import ScoreProfile, profile_scores
from ..report.profile.table import Profile, profile_table
from ..stages import clean as cleaning
from ..stages import detect as detection
from ..stages import prepare
from ..stages.grid import Grid
from ..stages.plan import Plan
from ..stages.prepare import Prepared
from ..stages.resample import resample_cleaned
from ..stages.timeline import Remark, Span
from ..validation.tally import Tally
from .opening import Opened
from .stage import Result, stage


@frozen(repr=False)
class Loaded(Result):
    opened: Opened
    prepared: Prepared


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
    newest: pd.Timestamp | None
    since: int
    """The earliest time within `check_last`."""
    findings: Findings
    outvoted: Findings
    patch: Patch
    coded_missing: dict[str, Ints]
    codes: list[Codes]
    profile: Profile
    whole: Tally
    recent: Tally
    distributions: dict[str, Distribution]
    """Of the recent rows."""
    untested: list[Untested]
    models: list[PickedModel]
    remarks: list[Remark]
    resampled: Snapshot | None

    @property
    def checked(self) -> Snapshot:
        """The cells of the table that was checked."""
        is_resampled = self.opened.plan.resamples_first
        return self.resampled if self.resampled and is_resampled else self.opened.snapshot


@stage
def load(opened: Opened, groups: pa.Table | None = None, span: Span | None = None) -> Loaded:
    """Parses the columns in use, and sets invalid cells and sentinels aside."""
    return Loaded(opened.run, opened, prepare.loaded(opened.snapshot, opened.plan, groups, span))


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
    table, dataset = detected.loaded.prepared.table, detected.loaded.opened.plan.checked
    return Cleaned(
        detected.run, detected, *cleaning.clean(table, detected.detection.findings, dataset)
    )


@stage
def profile(cleaned: Cleaned) -> Examined:
    """Reduces the table to what gates and reports need, and resamples it if that comes last."""
    detected, findings, patch = cleaned.detected, cleaned.findings, cleaned.patch
    opened, prepared, found = detected.loaded.opened, detected.loaded.prepared, detected.detection
    plan, dataset, table = opened.plan, opened.plan.checked, prepared.table

    resampled, remarks = prepared.snapshot if plan.resamples_first else None, prepared.remarks
    if dataset.resample and not plan.resamples_first:
        result = resample_cleaned(
            table, prepared.snapshot, plan.source, prepared.span.start, findings, patch
        )
        resampled, remarks = result.snapshot, remarks + result.remarks

    reduced = profile_table(table, findings, patch, detected.scores, dataset)
    whole = recent = Tally.of(table, findings, found.untested, dataset, np.ones(table.size, bool))
    # Directions have no level to drift from: 359 and 1 are neighbours.
    drifting = [name for name in dataset.columns or [] if name not in dataset.circular]
    distributions = {name: reduced.distribution(name) for name in drifting}
    since = _start_of_recent(prepared, plan)
    if table.time and since != NO_TIME:
        within = table.time.utc >= since
        recent = Tally.of(table, findings, found.untested, dataset, within)
        distributions = {n: Distribution.of(table.columns[n].values[within]) for n in drifting}

    newest = None
    if table.time and prepared.span.newest != NO_TIME:
        newest = table.time.stamps(np.array([prepared.span.newest]))[0]
    return Examined(
        cleaned.run,
        opened,
        rows_read=prepared.rows_read,
        newest=newest,
        since=since,
        findings=Findings.joined(
            [replace(findings, row=table.numbered(findings.row)), prepared.excluded]
        ),
        outvoted=replace(found.outvoted, row=table.numbered(found.outvoted.row)),
        patch=patch.renumbered(table.numbered),
        coded_missing={name: table.numbered(rows) for name, rows in table.coded_missing.items()},
        codes=table.codes,
        profile=reduced,
        whole=whole,
        recent=recent,
        distributions=distributions,
        untested=[
            Untested(detector=it.detector, subject=", ".join(it.columns), reason=why, values=count)
            for it in found.untested
            for why, count in it.reasons.items()
        ],
        models=found.models,
        remarks=remarks,
        resampled=resampled,
    )


def _start_of_recent(prepared: Prepared, plan: Plan) -> int:
    """The earliest time within `check_last`. The newest bin counts, however wide it is."""
    dataset, span, times = plan.source, prepared.span, prepared.table.time
    if not dataset.check_last or times is None or span.newest == NO_TIME:
        return NO_TIME
    since = span.newest - dataset.check_last // timedelta(microseconds=1) + 1
    if dataset.resample and plan.resamples_first:
        grid = Grid.starting(dataset.resample, Times(np.array([span.start]), times.zone))
        newest = Times(np.array([span.newest]), times.zone)
        return min(since, int(grid.labels(grid.bins(newest), newest)[0]))
    return since
