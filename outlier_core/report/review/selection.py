"""What a reviewer has picked, and the lines of the reviews file that a verdict on it makes."""

import re
from typing import Annotated, Literal

import pandas as pd
from pydantic import AfterValidator, BaseModel, Field

from ...config.dataset import Dataset
from ...model.arrays import NO_TIME
from ...model.errors import ConfigError, choices
from ...model.review import Review
from ...model.wording import shorten
from ...store.review_cells import is_backward, read_times

_MOST_KEYS, _MOST_LINES = 50, 2000
_ZERO_SECONDS = re.compile(r"(?<= \d\d:\d\d):00(\.0+)?(?=$|[-+])")


def _typed(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text):
        raise ValueError("It holds a control character.")
    return text


_Text = Annotated[str, Field(max_length=2000), AfterValidator(_typed)]


class Selection(BaseModel):
    """Rows by their keys, or else by a span of time."""

    start: _Text = ""
    to: _Text = ""
    keys: list[_Text] = []
    group: _Text | None = None
    """None for all."""
    columns: list[_Text] = []
    """None of them for all."""


class Mark(Selection):
    verdict: Literal["good", "bad"]
    note: _Text = ""


def selection_of(found: pd.DataFrame, dataset: Dataset | None) -> Selection:
    """Covers these findings, and as little else as a few lines can."""
    timed = found[found["clock"] != NO_TIME].sort_values("clock")["time"]
    keys, columns = list(found["key"].unique()), list(found["column"].unique())
    group = str(found["group"].iloc[0]) if dataset and dataset.group_by else None
    # Rows with a key of their own may share their time, and a blank group has no name to give.
    is_shared = bool(dataset and dataset.key) or group == ""
    by_key = len(timed) < len(found) or (is_shared and len(keys) <= _MOST_KEYS)
    ends = [_ZERO_SECONDS.sub("", time) for time in (*timed[:1], *timed[-1:])]
    return Selection.model_construct(
        start="".join(ends[:1]),
        to="".join(ends[1:]),
        keys=keys if by_key else [],
        group=group,
        columns=[] if "" in columns else columns,
    )


def reviews_of(mark: Mark, dataset: Dataset, known_columns: list[str]) -> list[Review]:
    """Refuses what the next run would refuse, or take to mean more than the reviewer does."""
    for column in mark.columns:
        if column not in known_columns:
            wrong = f"A review cannot name the column '{shorten(column)}'."
            raise ConfigError(f"{wrong} {choices(column, known_columns)}")
    if mark.group and not dataset.group_by:
        raise ConfigError("This dataset has no groups.")
    start = to = None
    if not mark.keys:
        if not dataset.time:
            raise ConfigError("This dataset has no time, so pick a finding to mark.")
        start, to = read_times([mark.start, mark.to], [False, True])
        if not (start and to):
            wrong = shorten(mark.to if start else mark.start)
            raise ConfigError(f"'{wrong}' is not a time. Write it like 2024-05-03 06:30.")
        if is_backward(start, to):
            raise ConfigError("The span ends before it starts.")
        if mark.group == "":
            raise ConfigError(
                "A review cannot name the blank group, as an empty cell means all groups. "
                "Mark its findings one by one."
            )
    if "" in mark.keys:
        raise ConfigError("This row has a blank key, and in a review that would mean all rows.")
    keys, columns = mark.keys or [""], mark.columns or [""]
    if len(keys) * len(columns) > _MOST_LINES:
        raise ConfigError(f"That would take over {_MOST_LINES:,} lines. Mark all columns instead.")
    return [
        Review(0, mark.verdict, start, to, key, mark.group or "", column, note=mark.note.strip())
        for key in keys
        for column in columns
    ]
