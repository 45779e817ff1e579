"""Checks and cleans one partition of whole groups. A local run has just one."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints
from ..model.results import Patch, Remark, Trial, with_excluded
from ..model.summary import PickedModel, Untested
from ..model.table import Times
from ..report.profile.distribution import Distribution
from ..report.profile.scores import ScoreProfile, profile_scores
from ..report.profile.table import Profile, profile_table
from ..stages.clean import clean
from ..stages.detect import detect
from ..stages.grid import Grid
from ..stages.plan import Plan
from ..stages.resample import resample_cleaned
from ..stages.timeline import Span
from ..validation.tally import Tally
from .opening import Opened
from .prepare import Prepared, prepare, trusted_table
from .runner import Runner


@dataclass(frozen=True)
class Examined:
    """All that is known of some groups once their table is gone."""

    rows_read: int
    newest: pd.Timestamp | None
    findings: pd.DataFrame
    """With a column `recent`: whether the finding is within `check_last`."""
    outvoted: pd.DataFrame
    patch: Patch
    coded_missing: dict[str, Ints]
    profile: Profile
    whole: Tally
    recent: Tally
    distributions: dict[str, Distribution]
    """Of the recent rows."""
    untested: list[Untested]
    models: list[PickedModel]
    remarks: list[Remark]
    resampled: Snapshot | None


def examine(
    opened: Opened, runner: Runner, groups: pa.Table | None = None, span: Span | None = None
) -> Examined:
    """For a partition, give its `groups` and the whole dataset's `span`."""
    plan, dataset = opened.plan, opened.plan.checked
    prepared = prepare(opened.snapshot, plan, runner, groups, span)
    table, cells = prepared.table, prepared.snapshot
    scores: list[ScoreProfile] = []

    def observe(trial: Trial) -> None:
        scores.append(profile_scores(trial, table, dataset))

    found = runner.stage(
        "detect",
        lambda: detect(
            table, cells, dataset, prepared.screened, trusted_table(opened.reference, plan), observe
        ),
    )
    findings, patch = runner.stage("clean", lambda: clean(table, found.findings, dataset))
    resampled, remarks = cells if plan.resamples_first else None, prepared.remarks
    if dataset.resample and not plan.resamples_first:
        first = prepared.span.start
        result = runner.stage(
            "resample", lambda: resample_cleaned(table, cells, plan.source, first, findings, patch)
        )
        resampled, remarks = result.snapshot, remarks + result.remarks
    profile = runner.timed(
        "profile", lambda: profile_table(table, findings, patch, scores, dataset)
    )

    whole = recent = Tally.of(table, findings, found.untested, dataset, np.ones(table.size, bool))
    # Directions have no level to drift from: 359 and 1 are neighbours.
    drifting = [name for name in dataset.columns or [] if name not in dataset.circular]
    distributions = {name: profile.distribution(name) for name in drifting}
    since = _start_of_recent(prepared, plan)
    if table.time and since != NO_TIME:
        within = table.time.utc >= since
        recent = Tally.of(table, findings, found.untested, dataset, within)
        distributions = {n: Distribution.of(table.columns[n].values[within]) for n in drifting}

    def numbered(lines: pd.DataFrame) -> pd.DataFrame:
        return lines.assign(row=pd.array(table.numbered(lines["row"].to_numpy()), "Int64"))

    everything = with_excluded(numbered(findings), prepared.excluded)
    utc = everything["time"].array.asi8
    dated = table.time and prepared.span.newest != NO_TIME
    return Examined(
        rows_read=prepared.rows_read,
        newest=table.time.stamps(np.array([prepared.span.newest]))[0]
        if table.time and dated
        else None,
        findings=everything.assign(recent=(utc >= since) | (utc == NO_TIME)),
        outvoted=numbered(found.outvoted),
        patch=patch.renumbered(table.numbered),
        coded_missing={name: table.numbered(rows) for name, rows in table.coded_missing.items()},
        profile=profile,
        whole=whole,
        recent=recent,
        distributions=distributions,
        untested=[
            Untested(
                detector=gap.detector, subject=", ".join(gap.columns), reason=why, values=count
            )
            for gap in found.untested
            for why, count in gap.reasons.items()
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
