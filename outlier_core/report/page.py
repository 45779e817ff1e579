"""A run's page: one file that fetches nothing."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from ..checks.numbers.zscore import ZScore
from ..config.dataset import Dataset
from ..model.finding import Findings
from ..model.secrets import redact
from ..model.summary import Summary
from .figures import Drawn
from .profile.table import Profile
from .rendering import render
from .sections.causes import cause_lines, noun_for
from .sections.episodes import episodes
from .sections.listing import listed
from .sections.overview import heat_maps
from .sections.thresholds import disagreement, sliders

_MOST_COLUMNS = 200
_MOST_IMAGE_BYTES = 1_100_000
"""Of all figures together, which a page holds in a third more. Further ones are only linked."""


def write_page(
    summary: Summary,
    dataset: Dataset,
    findings: Findings,
    outvoted: Findings,
    profile: Profile,
    figures: list[Drawn],
    folder: Path,
) -> None:
    body = _body(findings.worst_first(), outvoted, profile, dataset, figures)
    _write("run.html", summary, folder, body)


def write_error_page(summary: Summary, folder: Path) -> None:
    _write("error.html", summary, folder, {})


def _write(template: str, summary: Summary, folder: Path, body: dict[str, Any]) -> None:
    paths = summary.paths.model_dump(exclude={"report", "figures"})
    files = {name: _link(path) for name, path in paths.items() if path}
    page = render(template, summary=summary, files=files, redact=redact, **body)
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")


def _body(
    findings: Findings, outvoted: Findings, profile: Profile, dataset: Dataset, figures: list[Drawn]
) -> dict[str, Any]:
    coordinates = [column for points in profile.points for column in (points.lon, points.lat)]
    columns = sorted([*profile.columns.values(), *coordinates], key=lambda c: -c.outliers)
    wrapped = [p.lon.name for p in profile.points if p.before.x.max(initial=0) > 180]
    by_zscore = {s.subject for s in profile.scores if isinstance(s.check, ZScore)}
    shown, linked = _within_budget(figures)
    return {
        "dataset": dataset,
        "profile": profile,
        "causes": cause_lines(findings, dataset),
        "episodes": episodes(findings, profile, dataset),
        "heat_maps": heat_maps(findings, profile),
        "columns": columns[:_MOST_COLUMNS],
        "angles": [*dataset.circular, *wrapped],
        "misjudged": [
            c for c in columns if c.name in by_zscore and c.normality and c.normality.rejected
        ],
        "noun_for": noun_for,
        "sliders": sliders(profile, dataset),
        "disagreement": disagreement(findings, outvoted, profile, dataset),
        "lines": listed(findings, dataset),
        "line_count": len(findings),
        "figures": shown,
        "linked_figures": linked,
    }


def _within_budget(figures: list[Drawn]) -> tuple[list[Drawn], list[Drawn]]:
    wanted = [drawn for drawn in figures if drawn.picture]
    wanted.sort(key=lambda drawn: drawn.kind not in ("series", "cleaning", "map"))
    sizes = [drawn.picture.size for drawn in wanted if drawn.picture]
    fitting = int(np.searchsorted(np.cumsum(sizes), _MOST_IMAGE_BYTES))
    return wanted[:fitting], wanted[fitting:]


def _link(path: str) -> str | None:
    """None for what a browser cannot open from here, such as a table in a database."""
    return None if "://" in path else quote(Path(path).as_posix())
