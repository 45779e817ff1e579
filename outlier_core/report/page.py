"""A run's page: one file that fetches nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.numbers.zscore import ZScore
from ..config.dataset import Dataset
from ..model.arrays import distinct
from ..model.finding import Findings, firsts
from ..model.secrets import redact
from ..model.summary import Summary
from ..store.runs import RunStore
from .figures import Drawn
from .links import file_link, last_good
from .picture import Picture
from .profile.table import Profile
from .rendering import render
from .sections.causes import cause_lines, noun_for
from .sections.episodes import episodes
from .sections.listing import listing
from .sections.overview import heat_maps
from .sections.periods import period_strip
from .sections.rules import broken_rules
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
    close_ups: Mapping[int, Picture],
    store: RunStore,
    folder: Path,
) -> None:
    body = _body(summary, findings.worst_first(), outvoted, profile, dataset, figures, close_ups)
    _write("run.html", summary, store, folder, body)


def write_error_page(summary: Summary, store: RunStore, folder: Path) -> None:
    _write("error.html", summary, store, folder, {})


def _write(
    template: str, summary: Summary, store: RunStore, folder: Path, body: dict[str, Any]
) -> None:
    paths = summary.paths.model_dump(exclude={"report", "figures"})
    files = {name: file_link(path) for name, path in paths.items() if path}
    good = None if summary.status == "passed" else last_good(store)
    page = render(template, summary=summary, files=files, last_good=good, redact=redact, **body)
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")


def _body(
    summary: Summary,
    findings: Findings,
    outvoted: Findings,
    profile: Profile,
    dataset: Dataset,
    figures: list[Drawn],
    close_ups: Mapping[int, Picture],
) -> dict[str, Any]:
    coordinates = [column for points in profile.points for column in (points.lon, points.lat)]
    columns = sorted([*profile.columns.values(), *coordinates], key=lambda c: -c.outliers)
    wrapped = [p.lon.name for p in profile.points if p.before.x.max(initial=0) > 180]
    by_zscore = {s.subject for s in profile.scores if isinstance(s.check, ZScore)}
    shown, linked = _within_budget(figures)
    unread = findings[findings.in_table & ~findings.is_reading]
    blanked = unread[unread.action == "blank"]
    if dataset.fail_if.changed_share is not None:  # a stated limit counts sentinels
        blanked = blanked[blanked.cause == "invalid"]
    return {
        "sentinel_rows": len(distinct(unread.row[unread.cause == "sentinel"])),
        "blanked_codes": len(firsts(blanked.row, blanked.column)),
        "periods": period_strip(summary),
        "rules": broken_rules(findings),
        "dataset": dataset,
        "profile": profile,
        "causes": cause_lines(findings, dataset),
        "episodes": episodes(findings, profile, dataset, close_ups),
        "heat_maps": heat_maps(findings, profile),
        "columns": columns[:_MOST_COLUMNS],
        "angles": [*dataset.circular, *wrapped],
        "misjudged": [
            c for c in columns if c.name in by_zscore and c.normality and c.normality.rejected
        ],
        "noun_for": noun_for,
        "sliders": sliders(profile, dataset, summary.outlier_rows),
        "disagreement": disagreement(findings, outvoted, profile, dataset),
        "listing": listing(findings, dataset, is_compared=summary.new_outliers is not None),
        "figures": shown,
        "linked_figures": linked,
    }


def _within_budget(figures: list[Drawn]) -> tuple[list[Drawn], list[Drawn]]:
    wanted = [drawn for drawn in figures if drawn.picture]
    wanted.sort(key=lambda drawn: drawn.kind not in ("series", "cleaning", "map"))
    sizes = [drawn.picture.size for drawn in wanted if drawn.picture]
    fitting = int(np.searchsorted(np.cumsum(sizes), _MOST_IMAGE_BYTES))
    return wanted[:fitting], wanted[fitting:]
