"""The findings that the page's table lists. findings.csv has all of them."""

from typing import Any

import numpy as np
import pandas as pd

from ...config.dataset import Dataset
from ...model.finding import NO_ROW, Findings, turns
from ...model.wording import moment
from .places import map_links

_MOST = 500


def listed(findings: Findings, dataset: Dataset) -> list[dict[str, Any]]:
    """The worst of each cause in each column. `findings` come worst first."""
    turn = turns(findings.column, findings.cause)
    shown = findings[np.sort(np.argsort(turn, kind="stable")[:_MOST])]
    lines = shown.to_frame().assign(value=shown.value, text=shown.text, new=shown.is_new)
    extra = zip(shown.row, shown.stamps, map_links(shown, findings, dataset), strict=True)
    return [
        line
        | {
            "row": None if row == NO_ROW else row,
            "time": "" if pd.isna(time) else moment(time),
            "link": link,
        }
        for line, (row, time, link) in zip(lines.to_dict("records"), extra, strict=True)
    ]
