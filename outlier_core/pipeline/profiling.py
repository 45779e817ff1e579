"""Takes from a table, before it is freed, all that pages and the review app need of it."""

from dataclasses import replace

from ..model.finding import Findings
from ..model.patch import Patch
from ..report.profile.forecast import forecast
from ..report.profile.scores import ScoreProfile
from ..report.profile.table import Profile, profile_table
from ..stages.detect import Detection
from ..stages.prepare import Prepared
from ..store.series import draft_series
from .opening import Opened


def profile_for_pages(
    opened: Opened,
    prepared: Prepared,
    detection: Detection,
    findings: Findings,
    patch: Patch,
    scores: list[ScoreProfile],
) -> Profile:
    """`findings` are those of the detection, after cleaning."""
    run, table, dataset = opened.run, prepared.table, opened.plan.checked
    if not run.dry_run:
        ranges = [it.expected for it in scores if it.expected]
        draft_series(run.store, table, dataset, ranges, opened.snapshot.mode)
    profile = profile_table(table, findings, patch, scores, dataset)
    return replace(profile, forecast=forecast(scores, prepared, detection, dataset))
