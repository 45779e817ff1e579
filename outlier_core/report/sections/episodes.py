"""The episodes that a page shows, worst first."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...config.dataset import Dataset
from ...model.finding import Findings, among, firsts, turns
from ...model.wording import caused, group_name, listed, period, shorten
from ..picture import Picture
from ..profile.table import Profile
from ..timeline import row_name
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
    grade: str
    detectors: list[str]
    action: str
    new: bool
    accept: str | None
    link: str | None
    close_up: Picture | None


def episodes(
    findings: Findings, profile: Profile, dataset: Dataset, pictures: Mapping[int, Picture]
) -> tuple[list[Episode], int]:
    """The leading episodes, and how many there are in all. `findings` come worst first."""
    leading, total = _leading(findings, profile, _MOST)
    return [_episode(own, dataset, pictures.get(int(own.episode[0]))) for own in leading], total


def draw_close_ups(findings: Findings, profile: Profile, dataset: Dataset) -> dict[int, Picture]:
    """Of the first episodes, by their ids."""
    if not any(scores.close_ups for scores in profile.scores):
        return {}
    findings, pictures = findings.worst_first(), {}
    for own in _leading(findings, profile, _WITH_CLOSE_UP)[0]:
        lead = own[own.subject == own.subject[0]]
        if picture := _close_up(lead, findings, profile, _when(own, dataset)):
            pictures[int(own.episode[0])] = picture
    return pictures


def _leading(findings: Findings, profile: Profile, most: int) -> tuple[list[Findings], int]:
    flags = findings[findings.is_outlier & ~among(findings.cause, ["rule", "zero_zero"])]
    # Among equals, those that have a close-up lead, and what is no reading at all comes last.
    viewed = np.isin(flags.row, [view.peak for one in profile.scores for view in one.close_ups])
    ranked = np.lexsort((~viewed, -flags.severity, flags.grade != "fault", ~flags.is_reading))
    episode = flags.episode[ranked]
    peaks = ranked[firsts(episode)]
    # Each kind of fault gets its turn, so that a hundred of one do not hide another.
    order = np.argsort(turns(flags.subject[peaks], flags.cause[peaks]), kind="stable")
    chosen = np.concatenate([np.sort(order[:_WITH_CLOSE_UP]), np.sort(order[_WITH_CLOSE_UP:most])])
    return [flags[ranked[episode == it]] for it in flags.episode[peaks[chosen]]], len(peaks)


def _when(own: Findings, dataset: Dataset) -> str:
    times = own.stamps.dropna()
    when = period(times.min(), times.max()) if len(times) else ""
    if not when or (dataset.key and len(firsts(own.key)) == 1):
        return " · ".join(filter(None, [shorten(row_name(own.key[0], own.row[0])), when]))
    return when


def _episode(own: Findings, dataset: Dataset, close_up: Picture | None) -> Episode:
    subject = own.subject[0]
    group = f"{shorten(' / '.join(dataset.group_by))} {group_name(own.group[0])}"
    return Episode(
        _when(own, dataset),
        listed(list(dict.fromkeys(own.subject)), 4),
        group if dataset.group_by else "",
        caused(
            len(firsts(own.subject, own.row, own.key)), noun_for(subject, dataset), own.cause[0]
        ),
        own.reason[0],
        own.grade[0],
        list(dict.fromkeys(own.detector)) if len(dataset.detectors) > 1 else [],
        ACTIONS[own.action[0]],
        bool(own.is_new.any()),
        accept_line(own, dataset) if _may_be_real(own) else None,
        map_links(own[:1], own, dataset)[0],
        close_up,
    )


def _may_be_real(own: Findings) -> bool:
    """A review is undone in its file, and not by `accept`."""
    return bool((own.is_reading & (own.cause != "review")).any())


def _close_up(own: Findings, findings: Findings, profile: Profile, when: str) -> Picture | None:
    """None for sentinels and invalid cells, which no detector has judged."""
    subject = own.subject[0]
    views = (
        (close_up, scores.columns)
        for detector in dict.fromkeys(own.detector)
        for scores in profile.scores
        if (scores.name, scores.subject) == (detector, subject)
        for close_up in scores.close_ups
        if close_up.peak in own.row
    )
    if not (view := next(views, None)):
        return None
    from ..figures.dispatch import draw_close_up  # imports matplotlib
    from ..figures.images import rasterize, to_picture

    figure = draw_close_up(*view, own, findings, profile)
    return to_picture(figure, rasterize(figure), f"Close-up of {shorten(subject)}, {when}")
