"""The app's page for a dataset, and the parts of it that are fetched anew."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ...model.arrays import NO_TIME
from ...model.errors import ConfigError
from ...model.review import Review
from ...model.terms import NO_READING
from ...model.wording import caused, group_name, listed, period, shorten
from ...store.acceptance import accepted_starts
from ...store.review_cells import write_time
from ..links import last_good
from ..rendering import render
from ..sections.causes import ACTIONS
from ..sections.periods import period_strip
from ..sections.places import map_link
from ..standing import Standing
from ..timeline import row_name
from .clock import spell_clocks
from .desk import Desk
from .findings import PAGE, Query, natural
from .selection import selection_of

_MOST_OPTIONS, _MOST_REVIEWS, _MOST_REASONS = 2000, 200, 4
_REVIEWS = TypeAdapter(list[Review])


def review_page(desk: Desk) -> str:
    run, store, parts, found = desk.run, desk.store, desk.series, desk.findings
    latest, accepted = next(store.summaries()), accepted_starts(store)
    groups = [
        label for part in parts for label in part.groups["label"][: _MOST_OPTIONS + 1].to_pylist()
    ]
    columns = parts[0].columns if parts else []
    charted = found.frame[found.frame["column"].isin(columns)]
    worst = (
        charted.iloc[0]
        if len(charted)
        else {"column": "".join(columns[:1]), "group": "".join(groups[:1])}
    )
    options = {name: found.options(name) for name in ("column", "group", "cause", "grade")}
    is_timed = bool(parts[0].time) if parts else bool((found.frame["clock"] != NO_TIME).any())
    return render(
        "review/page.html",
        run=run,
        folder=store.folder.name,
        standing=Standing.of(run, store, accepted),
        later=None if latest.run_id == run.run_id else latest,
        last_good=None if latest.status == "passed" else last_good(store),
        periods=period_strip(run, accepted),
        options=options,
        most_options=_MOST_OPTIONS,
        groups=sorted(groups, key=natural) if parts and parts[0].is_grouped else [],
        group_name=group_name,
        is_incremental=bool(desk.dataset and desk.dataset.incremental),
        is_in_config=bool(desk.dataset),
        has_numbers=not (shape := store.shape(run.run_id)) or bool(shape.measured),
        setup={
            "run": run.run_id,
            "columns": columns,
            "points": parts[0].points if parts else [],
            "isTimed": is_timed,
            "isGrouped": bool(desk.dataset and desk.dataset.group_by),
            "column": worst["column"],
            "group": worst["group"],
        },
    )


def findings_list(desk: Desk, query: Query) -> str:
    page = desk.findings.page(query, desk.reviews()[0])
    lines = [_line(line, desk, is_episode=query.each == "episode") for line in page.lines]
    noun = "episode" if query.each == "episode" else "finding"
    total = len(desk.findings.frame)
    return render(
        "review/findings.html",
        page=page,
        lines=lines,
        noun=noun,
        step=PAGE,
        all=total,
        run=desk.run,
    )


def picked(desk: Desk, finding: int, *, is_episode: bool) -> dict[str, Any]:
    """What the page needs to show a finding or its episode, and to mark it."""
    frame = desk.findings.frame
    if not 0 <= finding < len(frame):
        raise ConfigError("There is no such finding.")
    lead = frame.iloc[finding]
    episode = frame[frame["episode"] == lead["episode"]]
    same_row = episode[(episode["row"] == lead["row"]) & (episode["key"] == lead["key"])]
    pairs = [pair for part in desk.series[:1] for pair in part.points if lead["column"] in pair]
    value = same_row[same_row["column"].isin(pairs[0] if pairs else [lead["column"]])]
    own = episode if is_episode else value
    numbers = dict(zip(value["column"], value["number"], strict=True))
    place = [numbers.get(name, np.nan) for pair in pairs[:1] for name in pair]
    link = map_link(*place) if place else None
    timed = own["clock"][own["clock"] != NO_TIME]
    detail = render(
        "review/detail.html",
        line=_line(
            desk.findings.with_episodes(frame.iloc[[finding]])[0], desk, is_episode=is_episode
        ),
        reasons=value.drop_duplicates(["detector", "reason"])[:_MOST_REASONS].to_dict("records"),
        action=ACTIONS.get(lead["action"], lead["action"]),
        link=link,
        stays_fault=bool(own["cause"].isin([*NO_READING, "rule"]).all()),
    )
    return {
        "selection": selection_of(own, desk.dataset).model_dump(),
        "detail": detail,
        "column": lead["column"],
        "group": lead["group"],
        "times": spell_clocks(np.array([timed.min(), timed.max()])) if len(timed) else None,
        "row": int(lead["row"]),
        "place": place if link else None,
    }


def reviews_list(desk: Desk) -> str:
    reviews, problem = desk.reviews()
    return render(
        "review/reviews.html",
        reviews=[(it, _span(it), as_json([it])) for it in reviews[: -_MOST_REVIEWS - 1 : -1]],
        total=len(reviews),
        problem=problem,
        path=None if problem else desk.reviews_file()[1],
    )


def as_json(reviews: list[Review]) -> Any:
    return _REVIEWS.dump_python(reviews, mode="json")


def _span(review: Review) -> str:
    start, to = write_time(review.start, is_end=False), write_time(review.to, is_end=True)
    if start and to:
        return start if start == to or review.start == review.to else f"{start} to {to}"
    return f"from {start}" if start else f"until {to}" if to else ""


def _line(found: dict[str, Any], desk: Desk, *, is_episode: bool) -> dict[str, Any]:
    """A finding in words. As an episode's worst, it speaks for all of it."""
    ends = (found["first"], found["last"]) if is_episode else (found["clock"], found["clock"])
    when = "" if NO_TIME in ends else period(*(pd.Timestamp(it, unit="us") for it in ends))
    is_one_row = ends[0] == ends[1]
    name = row_name(found["key"], found["row"])
    is_named = not when or (is_one_row and bool(desk.dataset and desk.dataset.key))
    columns = [it for it in (found["columns"] if is_episode else [found["column"]]) if it]
    size, noun = found["size"] if is_episode else 1, "value" if columns else "row"
    if any(set(columns) == set(pair) for part in desk.series[:1] for pair in part.points):
        size, noun = (size + 1) // 2, "point"
    cause = "" if is_episode and found["causes"][1:] else found["cause"]
    return found | {
        "title": " · ".join(filter(None, [name if is_named else "", when])),
        "headline": caused(size, noun, cause),
        "where": listed([shorten(it, 40) for it in columns], 3) if columns else "",
    }
