"""Runs of consecutive flags, worst first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...config.dataset import Dataset
from ...model.wording import caused, group_name, period, shorten
from ..charts.panel import Panel
from ..figures import closeups
from ..figures.timeline import Timeline
from ..profile.points import PointProfile
from ..profile.table import Profile
from .causes import ACTIONS, noun_for
from .paste import accept_line
from .places import map_links

_WITH_CLOSE_UP, _MOST = 6, 24


@dataclass(frozen=True)
class Episode:
    when: str
    subject: str
    group: str
    headline: str
    reason: str
    detectors: list[str]
    action: str
    new: bool
    accept: str
    link: str | None
    close_up: Panel | None


def episodes(
    findings: pd.DataFrame, profile: Profile, dataset: Dataset
) -> tuple[list[Episode], int]:
    """The leading episodes, and how many there are in all. `findings` come worst first."""
    # What is no reading at all cannot be judged by eye, or be a real event.
    readings = findings["row"].notna() & ~findings["cause"].isin(
        ["invalid", "sentinel", "zero_zero"]
    )
    at = np.flatnonzero(readings & (findings["action"] != "accepted"))
    if not len(at):
        return [], 0
    # Among equals, those that have a close-up lead.
    viewed = findings["row"].isin([view.peak for one in profile.scores for view in one.close_ups])
    keys = ~viewed.to_numpy(bool)[at], -findings["severity"].to_numpy()[at]
    flags = findings.iloc[at[np.lexsort(keys)]]
    number = _numbered(flags)
    peaks = flags[["subject", "cause"]].assign(number=number).drop_duplicates("number")
    # Each kind of fault gets its turn, so that a hundred of one do not hide another.
    turn = peaks.groupby(["subject", "cause"], sort=False).cumcount().to_numpy()
    order = np.argsort(turn, kind="stable")
    chosen = np.concatenate([np.sort(order[:_WITH_CLOSE_UP]), np.sort(order[_WITH_CLOSE_UP:_MOST])])
    found = [
        _episode(
            flags.iloc[np.flatnonzero(number == own)], flags, profile, dataset, at < _WITH_CLOSE_UP
        )
        for at, own in enumerate(peaks["number"].to_numpy()[chosen])
    ]
    return found, len(peaks)


def _numbered(flags: pd.DataFrame) -> np.ndarray:
    """Each line's episode. Rows without a time have no order, so each is its own."""
    series = flags.groupby(["subject", "group"], sort=False).ngroup().to_numpy()
    rank = flags["rank"].to_numpy(np.int64)
    order = np.lexsort((rank, series))
    timed = flags["time"].notna().to_numpy()[order]
    reach = timed & np.roll(timed, 1)
    opens = (np.diff(rank[order], prepend=-2) > reach) | (np.diff(series[order], prepend=-1) != 0)
    number = np.empty(len(flags), np.int64)
    number[order] = opens.cumsum()
    return number


def _episode(
    lines: pd.DataFrame, flags: pd.DataFrame, profile: Profile, dataset: Dataset, drawn: bool
) -> Episode:
    peak, times = lines.iloc[0], lines["time"].dropna()
    points = next((p for p in profile.points if p.name == peak["subject"]), None)
    return Episode(
        period(times.min(), times.max()) if len(times) else f"Row {peak['row']:,}",
        peak["subject"],
        f"{shorten(' / '.join(dataset.group_by))} {group_name(peak['group'])}"
        if dataset.group_by
        else "",
        caused(lines["row"].nunique(), noun_for(peak["subject"], dataset), peak["cause"]),
        peak["reason"],
        list(lines["detector"].unique()) if len(dataset.detectors) > 1 else [],
        ACTIONS.get(peak["action"], peak["action"]),
        bool(lines["new"].any()),
        accept_line(lines, dataset),
        map_links(lines[:1], lines, dataset)[0],
        _close_up(lines, flags, profile, points) if drawn else None,
    )


def _close_up(
    lines: pd.DataFrame, flags: pd.DataFrame, profile: Profile, points: PointProfile | None
) -> Panel | None:
    subject, rows = lines["subject"].iloc[0], lines["row"].to_numpy(np.int64)
    views = (
        (scores, close_up)
        for detector in lines["detector"].unique()
        for scores in profile.scores
        if (scores.name, scores.subject) == (detector, subject)
        for close_up in scores.close_ups
        if close_up.peak in rows
    )
    for scores, close_up in views:
        flagged = flags.loc[flags["subject"] == subject, "row"].to_numpy(np.int64)
        if points:
            # The cloud pools all groups, and each is judged on its own.
            cloud = points.before if profile.group_count == 1 else None
            return closeups.of_points(close_up, rows, flagged, cloud)
        return closeups.of_values(close_up, scores.columns, rows, flagged, Timeline.of(profile))
    return None
