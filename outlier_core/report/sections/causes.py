"""One line for all the flags of one cause."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from ...config.dataset import Dataset
from ...model.finding import Findings, codes_of, firsts
from ...model.terms import ACCEPTED, CORRECTED, EXCLUDED, KEPT, Grade
from ...model.wording import caused, shorten

_MOST = 40
_NAMED = 2
ACTIONS = {
    "flag": "left as found",
    "drop": "row dropped",
    "blank": "blanked",
    "median": "set to the median",
    "clip": "clipped",
    "interpolate": "interpolated",
    "expected": "set to the expected value",
    ACCEPTED: "accepted",
    KEPT: "left as found",
    EXCLUDED: "kept out of the aggregates",
    CORRECTED: "corrected by a review",
}


@dataclass(frozen=True)
class CauseLine:
    headline: str
    where: str
    example: str
    action: str
    grade: str
    new: int


def cause_lines(findings: Findings, dataset: Dataset) -> tuple[list[CauseLine], int]:
    """The worst lines, and how many there are in all. `findings` come worst first."""
    values = each_value_once(findings)
    kinds = codes_of(values.subject, values.cause, values.action, values.grade)
    counts, new = np.bincount(kinds), np.bincount(kinds, values.is_new).astype(int)
    leads = values[firsts(kinds)]
    alike: dict[tuple[str, ...], list[int]] = {}
    for at, subject in enumerate(leads.subject):
        key = noun_for(subject, dataset), leads.cause[at], leads.action[at], leads.grade[at]
        alike.setdefault(key, []).append(at)
    # A cause that runs through many columns takes one line for them all.
    parts = [
        part
        for same in alike.values()
        for part in ([same] if len(same) > _NAMED else [[at] for at in same])
    ]
    grades = get_args(Grade)
    parts.sort(
        key=lambda part: (
            grades.index(leads.grade[part[0]]),
            -leads.severity[part[0]],
            -counts[part].sum(),
        )
    )
    lines = [
        _line(leads[np.array(part)], int(counts[part].sum()), int(new[part].sum()), dataset)
        for part in parts[:_MOST]
    ]
    return lines, len(parts)


def noun_for(subject: str, dataset: Dataset) -> str:
    """What a detector judges when it judges this subject."""
    if any(subject == ", ".join(pair.columns) for pair in dataset.geo):
        return "point"
    joint = ", " in subject and subject not in (dataset.columns or [])
    return "row" if joint or not subject else "value"


def each_value_once(findings: Findings) -> Findings:
    """Under the most telling cause that any detector gave it, in the same order."""
    at = np.argsort(findings.cause == "extreme", kind="stable")
    # What resampling kept out has no row, and its key stands in for it.
    keys = np.where(findings.in_table, "", findings.key)
    return findings[np.sort(at[firsts(findings.subject[at], findings.row[at], keys[at])])]


def _line(same: Findings, count: int, new: int, dataset: Dataset) -> CauseLine:
    where, example = shorten(same.subject[0], 80), same.reason[0]
    if len(same) > 1:
        where, example = f"{len(same):,} columns", f"Such as in {where}: {example}"
    headline = caused(count, noun_for(same.subject[0], dataset), same.cause[0])
    return CauseLine(headline, where, example, ACTIONS[same.action[0]], same.grade[0], new)
