"""What a notebook shows of a `Found`: a figure by its name, and a short summary."""

from collections import Counter
from typing import get_args

from ..config.dataset import Dataset
from ..config.report import FigureKind, Report
from ..model.arrays import NO_TIME
from ..model.errors import ConfigError, choices
from ..model.finding import NO_ROW, Findings, firsts
from ..model.patch import Patch
from ..model.table import Table
from ..model.terms import Grade
from ..stages.trial import Trial
from .figures.selection import FigureSpec, select_figures
from .profile.scores import profile_scores
from .profile.table import Profile, profile_table
from .rendering import render
from .sections.causes import each_value_once
from .timeline import Timeline

_MOST_LISTED = 5


def full_profile(
    table: Table, findings: Findings, patch: Patch, trials: list[Trial], dataset: Dataset
) -> Profile:
    """Enough for every figure of every column, whichever `report` names."""
    report = _unrestricted(dataset.report, dataset.columns or [])
    dataset = dataset.model_copy(update={"report": report})
    scores = [profile_scores(trial, table, dataset) for trial in trials]
    return profile_table(table, findings, patch, scores, dataset)


def choose_figure(
    profile: Profile, report: Report, kind: str | None, column: str | None, detector: str | None
) -> FigureSpec:
    """The figure that a call of `Found.plot` asks for."""
    if kind is not None and kind not in get_args(FigureKind):
        raise ConfigError(f"'{kind}' is not a figure. {choices(kind, get_args(FigureKind))}")
    specs = select_figures(profile, _unrestricted(report, list(profile.columns)))
    if not specs:
        raise ConfigError("There is nothing to draw: no checked column holds a number.")
    if column is not None:
        column = str(column)  # a frame's labels may be numbers
        names = dict.fromkeys(name for spec in specs for name in spec.columns)
        specs = [spec for spec in specs if column in (spec.subject, *spec.columns)]
        if not specs:
            raise ConfigError(f"The column '{column}' has no figures. {choices(column, names)}")
    if kind := kind or ("scores" if detector else None):
        kinds = ", ".join(dict.fromkeys(spec.kind for spec in specs))
        if not (specs := [spec for spec in specs if spec.kind == kind]):
            where = "this data" if column is None else f"'{column}'"
            raise ConfigError(f"The figure '{kind}' does not apply to {where}. Allowed: {kinds}.")
    if detector is not None:
        if kind != "scores":
            raise ConfigError(f"Only the figure 'scores' takes a detector, and '{kind}' does not.")
        names = dict.fromkeys(spec.detector for spec in specs)
        if not (specs := [spec for spec in specs if spec.detector == detector]):
            raise ConfigError(f"There are no scores of '{detector}'. {choices(detector, names)}")
    preferred = report.figures or []
    return min(
        specs,
        key=lambda spec: (
            preferred.index(spec.kind) if spec.kind in preferred else len(preferred),
            spec.subject != column and set(spec.columns).isdisjoint(report.columns or spec.columns),
            spec.subject != column,
        ),
    )


def summary_html(findings: Findings, outliers: int, rows: int) -> str:
    """Counts by grade and cause, and the worst value of each of the worst episodes."""
    values = each_value_once(findings.worst_first())
    counts = Counter(zip(values.grade, values.cause, strict=True)).most_common()
    counts.sort(key=lambda item: get_args(Grade).index(item[0][0]))
    worst, timeline = values[firsts(values.episode)[:_MOST_LISTED]], Timeline(True, values.zone)
    lines = [
        ("" if row == NO_ROW else row, timeline.label(time) if time != NO_TIME else "", *others)
        for row, time, *others in zip(
            worst.row,
            worst.time,
            worst.group,
            worst.subject,
            worst.grade,
            worst.reason,
            strict=True,
        )
    ]
    names = ["Row", "Time", "Group", "Column", "Grade", "Reason"]
    table = {name: cells for name, *cells in zip(names, *lines, strict=True)}
    shown = {name: cells for name, cells in table.items() if any(cell != "" for cell in cells)}
    return render("notebook.html", outliers=outliers, rows=rows, counts=counts, worst=shown)


def _unrestricted(report: Report, columns: list[str]) -> Report:
    return report.model_copy(update={"figures": list(get_args(FigureKind)), "columns": columns})
