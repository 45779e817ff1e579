"""What other settings of each detector would flag, and where detectors disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...config.dataset import Dataset
from ...model.arrays import distinct
from ...model.finding import Findings, among, codes_of, firsts
from ...model.wording import group_name, number, shorten
from ..profile.steps import Candidate, merge_steps
from ..profile.table import Profile
from ..timeline import Timeline
from .paste import detector_entry

_MOST_PATTERNS, _EXAMPLES = 12, 3


@dataclass(frozen=True)
class Stop:
    setting: str
    outliers: int
    """In the run, with the other sliders as they are."""
    flags: int
    adds: list[tuple[str, str]]
    """Where each value is, and the value."""
    unlisted: int
    entry: str


@dataclass(frozen=True)
class Slider:
    detector: str
    place: int
    """Among the dataset's detectors."""
    key: str
    stops: list[Stop]
    current: int


@dataclass(frozen=True)
class Sliders:
    each: list[Slider]
    entries: list[str]
    """Every detector as the config has it."""
    outliers: list[Any]
    """For every way to set the sliders, with a level of nesting for each."""
    is_exact: bool


@dataclass(frozen=True)
class Pattern:
    """The values that just these detectors flagged."""

    voters: list[bool]
    values: int
    outvoted: int
    examples: list[str]


def sliders(profile: Profile, dataset: Dataset, outlier_rows: int) -> Sliders | None:
    if not (forecast := profile.forecast):
        return None
    names, timeline, each = dataset.detector_names, Timeline.of(profile), []
    # Outliers that the forecast cannot know of, such as values filled in from a flagged one.
    unknown = outlier_rows - int(forecast.outliers[forecast.current])
    outliers = np.maximum(forecast.outliers + unknown, 0)
    for axis, (name, settings) in enumerate(forecast.settings.items()):
        detector = dataset.detectors[names.index(name)]
        judged = [scores for scores in profile.scores if scores.name == name]
        steps = merge_steps([scores.steps for scores in judged])
        others = tuple(np.delete(forecast.current, axis))
        counts = np.moveaxis(outliers, axis, -1)[others]
        stops = [
            Stop(
                step.setting if isinstance(step.setting, str) else number(step.setting, 9),
                int(counts[settings.index(step.setting)]),
                step.flags,
                [_spelled(candidate, timeline, len(judged) > 1) for candidate in step.adds],
                step.flags - earlier - len(step.adds),
                detector_entry(detector, step.setting),
            )
            for step, earlier in zip(steps, [0, *(step.flags for step in steps)], strict=False)
            if step.setting in settings
        ]
        key = str(detector.setting)
        each.append(Slider(name, names.index(name), key, stops, forecast.current[axis]))
    entries = [detector_entry(detector) for detector in dataset.detectors]
    return Sliders(each, entries, outliers.tolist(), is_exact=not unknown)


def _spelled(candidate: Candidate, timeline: Timeline, name_subject: bool) -> tuple[str, str]:
    where = [
        shorten(candidate.subject.partition(", ")[0], 24) if name_subject else "",
        shorten(group_name(candidate.group), 24) if candidate.group else "",
        timeline.label(candidate.x),
    ]
    values = ", ".join(
        number(value, 6 if len(candidate.values) > 1 else 5) for value in candidate.values[:3]
    )
    return " · ".join(filter(None, where)), values


def disagreement(
    findings: Findings, outvoted: Findings, profile: Profile, dataset: Dataset
) -> tuple[list[str], list[Pattern]]:
    """The detectors that share a subject, and each way in which their flags there overlap."""
    voters: dict[str, list[str]] = {}
    for scores in profile.scores:
        if not scores.check.is_rule:
            voters.setdefault(scores.subject, []).append(scores.name)
    shared = {subject: names for subject, names in voters.items() if len(names) > 1}
    names = [n for n in dataset.detector_names if any(n in own for own in shared.values())][:30]
    if not names:
        return [], []
    flags = Findings.joined([findings, outvoted])
    cast = among(flags.subject, shared) & among(flags.detector, names) & flags.in_table
    flags, won = flags[cast], (np.arange(len(flags)) < len(findings))[cast]
    value = codes_of(flags.subject, flags.row)
    leads = firsts(value)
    votes = np.zeros(len(leads), np.int64)
    np.bitwise_or.at(votes, value, 1 << pd.Index(names).get_indexer(flags.detector))
    lost = np.bincount(value, won, len(leads)) == 0
    timeline, patterns = Timeline.of(profile), []
    positions = timeline.positions(flags)[leads]
    for pattern in distinct(votes).tolist():
        same = np.flatnonzero(votes == pattern)
        examples = [timeline.label(at) for at in positions[same[:_EXAMPLES]].tolist()]
        chosen = [bool(pattern >> bit & 1) for bit in range(len(names))]
        patterns.append(Pattern(chosen, len(same), int(lost[same].sum()), examples))
    patterns.sort(key=lambda pattern: (-sum(pattern.voters), -pattern.values))
    return names, patterns[:_MOST_PATTERNS]
