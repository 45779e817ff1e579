"""Which figures a profile gets."""

from typing import NamedTuple

from ...config.report import FigureKind, Report
from ..profile.table import Profile


class FigureSpec(NamedTuple):
    kind: FigureKind
    columns: tuple[str, ...]
    detector: str = ""
    """Only of `scores`, which has a figure for each detector."""

    @property
    def subject(self) -> str:
        return ", ".join(self.columns)


def select_figures(
    profile: Profile, report: Report, most_maps: int | None = None
) -> list[FigureSpec]:
    """Those that `report` asks for and that have something to show, worst column first."""
    columns, points = profile.drawn_columns(report), profile.points[:most_maps]
    specs = []
    for column in columns:
        has_series = column.detail and any(len(one.before.x) for one in column.detail.series)
        applies: dict[FigureKind, object] = {
            "series": has_series,
            "cleaning": has_series and (column.changed or report.figures),
            "histogram": True,
            "box": True,
            "boxen": True,
            "violin": True,
            "lag": column.detail and len(column.detail.lagged.x),
        }
        specs += [FigureSpec(kind, (column.name,)) for kind in applies if applies[kind]]
    specs += [FigureSpec("map", pair.columns) for pair in points if len(pair.before.x)]
    joint = [scores.columns for scores in profile.scores if "rows" in scores.check.judges]
    subjects = [*((column.name,) for column in columns), *(pair.columns for pair in points), *joint]
    for subject in dict.fromkeys(subjects):
        judged = profile.scores_of(subject)
        placed = [one for one in judged if len(one.passed.x) or len(one.flagged.x)]
        specs += [FigureSpec("scores", subject, one.name) for one in placed]
        specs += [FigureSpec("score_histogram", subject)] if judged else []
    return [spec for spec in specs if report.draws(spec.kind)]
