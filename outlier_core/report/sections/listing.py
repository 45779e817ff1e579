"""The findings that the page's table lists. findings.csv has all of them."""

from typing import Any

import numpy as np
import pandas as pd

from ...config.dataset import Dataset
from ...model.wording import moment
from .places import map_links

_MOST = 500


def listed(findings: pd.DataFrame, dataset: Dataset) -> list[dict[str, Any]]:
    """The worst of each cause in each column. `findings` come worst first."""
    turn = findings.groupby(["column", "cause"], sort=False).cumcount().to_numpy()
    lines = findings.iloc[np.sort(np.argsort(turn, kind="stable")[:_MOST])]
    extra = zip(lines["row"], lines["time"], map_links(lines, findings, dataset), strict=True)
    return [
        line
        | {
            "row": None if pd.isna(row) else row,
            "time": "" if pd.isna(time) else moment(time),
            "link": link,
        }
        for line, (row, time, link) in zip(lines.to_dict("records"), extra, strict=True)
    ]
