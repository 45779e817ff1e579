"""One line for all the flags of one cause."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...config.dataset import Dataset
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
    "accepted": "accepted",
    "excluded": "kept out of the aggregates",
}


@dataclass(frozen=True)
class CauseLine:
    headline: str
    where: str
    example: str
    action: str
    accepted: bool
    new: int


def cause_lines(findings: pd.DataFrame, dataset: Dataset) -> tuple[list[CauseLine], int]:
    """The worst lines, and how many there are in all. `findings` come worst first."""
    kinds = (
        _each_value_once(findings, dataset)
        .groupby(["subject", "cause", "action"], sort=False, as_index=False)
        .agg(
            count=("new", "size"),
            new=("new", "sum"),
            worst=("severity", "max"),
            reason=("reason", "first"),
        )
    )
    alike: dict[tuple[str, str, str], list[dict[str, Any]]] = {}
    for kind in kinds.sort_values("worst", ascending=False, kind="stable").to_dict("records"):
        noun = noun_for(kind["subject"], dataset)
        alike.setdefault((noun, kind["cause"], kind["action"]), []).append(kind)
    # A cause that runs through many columns takes one line for them all.
    parts = [
        (key[0], part)
        for key, same in alike.items()
        for part in ([same] if len(same) > _NAMED else [[kind] for kind in same])
    ]
    parts.sort(
        key=lambda it: (it[1][0]["action"] == "accepted", -it[1][0]["worst"], -_total(it[1]))
    )
    return [_line(noun, same) for noun, same in parts[:_MOST]], len(parts)


def noun_for(subject: str, dataset: Dataset) -> str:
    """What a detector judges when it judges this subject."""
    if any(subject == ", ".join(pair.columns) for pair in dataset.geo):
        return "point"
    joint = ", " in subject and subject not in (dataset.columns or [])
    return "row" if joint or not subject else "value"


def _each_value_once(findings: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Under the most telling cause that any detector gave it."""
    flags = findings[["subject", "row", "column", "cause", "action", "severity", "reason", "new"]]
    flags = flags.iloc[np.argsort((flags["cause"] == "extreme").to_numpy(), kind="stable")]
    # What resampling kept out has no row, and just one line for each of its columns.
    second_half = flags["column"].isin([pair.lat for pair in dataset.geo])
    return flags.loc[~flags.duplicated(["subject", "row"]).where(flags["row"].notna(), second_half)]


def _line(noun: str, same: list[dict[str, Any]]) -> CauseLine:
    first = same[0]
    where, example = shorten(first["subject"], 80), first["reason"]
    if len(same) > 1:
        where, example = f"{len(same):,} columns", f"Such as in {where}: {example}"
    return CauseLine(
        caused(_total(same), noun, first["cause"]),
        where,
        example,
        ACTIONS.get(first["action"], first["action"]),
        first["action"] == "accepted",
        _total(same, "new"),
    )


def _total(kinds: list[dict[str, Any]], field: str = "count") -> int:
    return sum(kind[field] for kind in kinds)
