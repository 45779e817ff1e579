"""One line for all the flags of one cause in one column or pair of coordinates."""

from dataclasses import dataclass

import pandas as pd

from ...config.dataset import Dataset
from ..wording import CAUSES, counted

_MOST = 40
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
    subject: str
    example: str
    action: str
    accepted: bool
    new: int


def cause_lines(findings: pd.DataFrame, dataset: Dataset) -> tuple[list[CauseLine], int]:
    """The worst lines, and how many there are in all. `findings` come worst first."""
    points = {", ".join(pair.columns) for pair in dataset.geo}
    # Values that resampling kept out have no row, but each has only one line for a column.
    repeat = findings.duplicated(["subject", "cause", "row"]) & findings["row"].notna()
    flags = findings.loc[~repeat]
    kinds = flags.groupby(["subject", "cause", "action"], sort=False).agg(
        count=("new", "size"),
        new=("new", "sum"),
        worst=("severity", "max"),
        reason=("reason", "first"),
    )
    kinds = kinds.reset_index().assign(accepted=lambda kind: kind["action"] == "accepted")
    kinds = kinds.sort_values(["accepted", "worst", "count"], ascending=[True, False, False])
    lines = []
    for kind in kinds[:_MOST].to_dict("records"):
        subject = kind["subject"]
        noun = "point" if subject in points else "value" if subject else "row"
        lines.append(
            CauseLine(
                f"{counted(kind['count'], noun)} {CAUSES.get(kind['cause'], kind['cause'])}",
                subject,
                kind["reason"],
                ACTIONS.get(kind["action"], kind["action"]),
                kind["accepted"],
                kind["new"],
            )
        )
    return lines, len(kinds)
