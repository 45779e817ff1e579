"""Writes a run's figures, files and page into its folder."""

from datetime import date

import pyarrow as pa
from attrs import frozen

from ..config.source import Destination
from ..io.destinations import target_of
from ..io.findings import write_findings, write_findings_geojson
from ..model.summary import Paths, Summary
from ..report.figures import Drawn, draw_figures
from ..report.page import write_page
from ..report.picture import Picture
from ..report.sections.episodes import draw_close_ups
from ..store.series import keep_series
from . import aside
from .destination import relative_location
from .examine import Examined
from .judge import Judged
from .opening import Opened
from .stage import Result, stage


@frozen(repr=False)
class Figures(Result):
    drawn: list[Drawn]
    close_ups: dict[int, Picture]


@frozen(repr=False)
class Reported(Result):
    opened: Opened
    summary: Summary
    judged: Judged


@stage
def draw(examined: Examined) -> Figures:
    """Draws the figures that `report` asks for."""
    run, dataset = examined.run, examined.opened.plan.checked
    findings, profile = examined.findings, examined.profile
    return Figures(
        run,
        aside.call(run, draw_figures, profile, findings, dataset, run.draft),
        aside.call(run, draw_close_ups, findings, profile, dataset),
    )


@stage
def report(judged: Judged, figures: Figures) -> Reported:
    """Writes the findings, the rejected rows and the page."""
    run, examined, summary = judged.run, judged.examined, judged.summary
    dataset = examined.opened.plan.checked
    paths = Paths(findings="findings.csv", figures=[figure.path for figure in figures.drawn])
    write_findings(judged.findings, run.draft / "findings.csv")
    if dataset.geo:
        paths.geojson = "findings.geojson"
        write_findings_geojson(judged.findings, dataset.geo, run.draft / paths.geojson)
    if summary.published:
        paths.cleaned = relative_location(examined.opened.target, run.store.folder_of(summary))
        paths.rejected = _write_rejected(examined)

    timings = {name: round(took, 3) for name, took in {**judged.timings, **figures.timings}.items()}
    summary = summary.model_copy(update={"paths": paths, "timings": timings})
    write_page(
        summary,
        dataset,
        judged.findings,
        examined.outvoted,
        examined.profile,
        figures.drawn,
        figures.close_ups,
        run.store,
        run.draft,
    )
    if not run.dry_run:
        keep_series(run.store, run.id, examined.profile.rows)
    return Reported(run, examined.opened, summary, judged)


def _write_rejected(examined: Examined) -> str | None:
    """Writes the dropped rows, as the source has them, and returns the file's name."""
    run, snapshot, dropped = examined.run, examined.checked, examined.patch.dropped
    if not len(dropped):
        return None
    dataset, name = examined.opened.plan.checked, f"rejected{snapshot.dialect.extension}"
    rows = snapshot.take(dropped).append_column(dataset.flag_column, pa.repeat(True, len(dropped)))
    target = target_of(
        Destination(path=str(run.draft / name)), snapshot.dialect.only(dropped), date.today()
    )
    target.stage(rows.to_batches(), run.id)
    target.commit(run.id, lambda signature: None)
    return name
