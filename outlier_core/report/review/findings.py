"""All of a run's findings, to filter, sort and pick from."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel, NonNegativeInt

from ...model.arrays import NO_TIME, Ints, Mask
from ...model.review import Review
from ...model.terms import Grade
from .clock import read_clock

PAGE = 50
_SEARCHED = ("key", "group", "column", "value", "detector", "reason")


class Query(BaseModel):
    """A field that is None matches everything."""

    column: str | None = None
    group: str | None = None
    cause: str | None = None
    grade: str | None = None
    start: str | None = None
    to: str | None = None
    text: str | None = None
    review: Literal["open", "good", "bad"] | None = None
    each: Literal["episode", "value"] = "episode"
    sort: Literal["worst", "time", "size", "column", "group", "cause", "grade"] = "worst"
    reverse: bool = False
    offset: NonNegativeInt = 0


@dataclass(frozen=True)
class Page:
    lines: list[dict[str, Any]]
    offset: int
    total: int
    findings: int
    """How many match. An episode may have many."""


class FindingsTable:
    """Its findings are numbered from 0, worst first."""

    def __init__(self, found: pd.DataFrame) -> None:
        rank = pd.Index(get_args(Grade)).get_indexer(found["grade"])
        # A finding without a score broke a rule. What a review has decided needs no more looks.
        size = found["score"].abs().fillna(np.inf)
        order = np.lexsort((-size, rank, found["cause"] == "review"))
        labels = {
            name: pd.CategoricalDtype(sorted(found[name].unique(), key=natural))
            for name in ("column", "group", "cause", "grade")
        }
        found = found.assign(rank=rank).iloc[order].reset_index(drop=True).astype(labels)
        episodes = pd.factorize(found["episode"])[0]
        is_value = ~found.duplicated(["episode", "row", "key", "column"])
        clocks = found["clock"].groupby(episodes)
        self.frame = found.assign(
            episode=episodes,
            size=np.bincount(episodes, is_value).astype(int)[episodes],
            first=clocks.transform("min"),
            last=clocks.transform("max"),
        )
        self._verdicts: tuple[list[Review], Any] = [], np.full(len(found), "open", object)

    def options(self, name: str) -> list[str]:
        return list(self.frame[name].cat.categories)

    def page(self, query: Query, reviews: list[Review]) -> Page:
        verdicts = self.verdicts(reviews)
        matching = self._matching(query)
        at = np.flatnonzero(matching & (verdicts == query.review) if query.review else matching)
        findings = len(at)
        if query.each == "episode":
            at = at[~self.frame["episode"].iloc[at].duplicated().to_numpy()]
        at = self._sorted(at, query)
        offset = min(query.offset, max(len(at) - 1, 0) // PAGE * PAGE)
        shown = at[offset : offset + PAGE]
        lines = self.frame.iloc[shown].assign(finding=shown, verdict=verdicts[shown])
        return Page(self.with_episodes(lines), offset, len(at), findings)

    def with_episodes(self, found: pd.DataFrame) -> list[dict[str, Any]]:
        """These findings, each with the `columns` and `causes` of its episode."""
        related = self.frame[["episode", "column", "cause"]]
        related = related[related["episode"].isin(found["episode"])].drop_duplicates()
        return [
            line | {"columns": list(own["column"].unique()), "causes": list(own["cause"].unique())}
            for line in found.to_dict("records")
            for own in [related[related["episode"] == line["episode"]]]
        ]

    def verdicts(self, reviews: list[Review]) -> Any:
        """For each finding `good` or `bad`, by the last review that covers it, or else `open`."""
        known, verdicts = self._verdicts
        if reviews == known:
            return verdicts
        is_appended = reviews[: len(known)] == known
        verdicts = verdicts.copy() if is_appended else np.full(len(verdicts), "open", object)
        for review in reviews[len(known) * is_appended :]:
            if review.verdict in ("good", "bad"):
                verdicts[self._covered(review)] = review.verdict
        self._verdicts = reviews, verdicts
        return verdicts

    def _covered(self, review: Review) -> Ints:
        named = {name: getattr(review, name) or None for name in ("column", "group", "key")}
        at = np.flatnonzero(self._equal(named))
        for bound, side in ((review.start, 1), (review.to, -1)):
            if bound:
                at = at[self.frame["clock"].to_numpy()[at] != NO_TIME]
                at = at[side * self._after(at, bound) >= 0]
        return at

    def _after(self, at: Ints, bound: datetime) -> Ints:
        """By how many microseconds these findings are later."""
        wall = np.datetime64(bound.replace(tzinfo=None), "us").astype(np.int64)
        later: Ints = self.frame["clock"].to_numpy()[at] - wall
        if (own := bound.utcoffset()) is None:
            return later
        codes, ends = pd.factorize(self.frame["time"].iloc[at].str[-6:])
        # Times that name no offset are compared by the clock alone.
        offsets = [pd.Timedelta(f"{end}:00") if end[0] in "+-" else own for end in ends]
        shifts = np.array([(own - it) // timedelta.resolution for it in offsets], np.int64)
        return np.asarray(later + shifts[codes])

    def _equal(self, cells: dict[str, str | None]) -> Mask:
        matching = np.ones(len(self.frame), bool)
        for name, wanted in cells.items():
            if wanted is not None:
                matching &= (self.frame[name] == wanted).to_numpy()
        return matching

    def _matching(self, query: Query) -> Mask:
        matching = self._equal(query.model_dump(include={"column", "group", "cause", "grade"}))
        clock = self.frame["clock"].to_numpy()
        if query.start:
            matching &= clock >= read_clock(query.start)
        if query.to:
            matching &= (clock <= read_clock(query.to, is_end=True)) & (clock != NO_TIME)
        for word in (query.text or "").split():
            cells = (self.frame[name].str for name in _SEARCHED)
            matching &= np.any([it.contains(word, case=False, regex=False) for it in cells], axis=0)
        return matching

    def _sorted(self, at: Ints, query: Query) -> Ints:
        if query.sort in ("column", "group", "cause"):
            keys = [self.frame[query.sort].cat.codes.to_numpy()]
        else:
            time = "first" if query.each == "episode" else "clock"
            names = {"worst": [], "time": ["row", time], "size": ["size"], "grade": ["rank"]}
            sign = -1 if query.sort == "size" else 1
            keys = [sign * self.frame[name].to_numpy() for name in names[query.sort]]
        at = at[np.lexsort([key[at] for key in keys])] if keys else at
        return at[::-1] if query.reverse else at


def natural(label: str) -> list[str | int]:
    """A sort key by which store 7 comes before store 10."""
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
