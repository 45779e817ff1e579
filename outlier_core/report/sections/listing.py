"""The findings that the page's table holds. findings.csv has all of them."""

import json
import zlib
from base64 import b64encode
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...config.dataset import Dataset
from ...model.arrays import Floats, Texts
from ...model.finding import Findings, turns
from ...model.wording import NOTHING, exact, group_name, rounded
from .places import map_links

_MOST_HELD, _MOST_PACKED_BYTES = 20_000, 500_000
_PRINTED = 200


@dataclass(frozen=True)
class Listing:
    numeric: ClassVar = ("Row", "Value", "Score")

    total: int
    headings: list[str]
    rows: list[tuple[str, ...]]
    """For readers without scripts: a cell for each heading, a mark if it is new, and a map link."""
    packed: str
    """The same for the script, of many more findings: columns as JSON, deflated, in Base64."""


def listing(findings: Findings, dataset: Dataset, *, is_compared: bool) -> Listing:
    """Each cause in each column takes its turn. `findings` come worst first."""
    chosen = np.argsort(turns(findings.column, findings.cause), kind="stable")[:_MOST_HELD]
    while True:
        # Those that are printed lead, so that the script starts with the same lines.
        held = findings[np.append(np.sort(chosen[:_PRINTED]), np.sort(chosen[_PRINTED:]))]
        cells = _cells(held, dataset)
        columns = [
            *cells.values(),
            np.where(held.is_new & is_compared, "new", "").tolist(),
            [link or "" for link in map_links(held, findings, dataset)],
        ]
        packed = zlib.compress(json.dumps(columns, separators=(",", ":")).encode(), 1)
        if len(packed) <= _MOST_PACKED_BYTES:
            break
        chosen = chosen[: len(chosen) * _MOST_PACKED_BYTES // len(packed) * 9 // 10]
    rows = list(zip(*(column[:_PRINTED] for column in columns), strict=True))
    return Listing(len(findings), list(cells), rows, b64encode(packed).decode())


def _cells(found: Findings, dataset: Dataset) -> dict[str, list[str]]:
    new_values = zip(found.action, _numbers(found.new_value), strict=True)
    cells = {
        "Row": np.where(found.in_table, found.row.astype(str), NOTHING).tolist(),
        "Key": _cut(found.key, 80) if dataset.key else None,
        "Time": _times(found) if dataset.time else None,
        "Group": _groups(found.group) if dataset.group_by else None,
        "Column": _cut(found.column, 80),
        "Value": np.where(found.text == "", _numbers(found.value), _cut(found.text, 40)).tolist(),
        "Score": _spelled(found.score, rounded(found.score)),
        "Detector": _cut(found.detector, 60),
        "Cause": found.cause.tolist(),
        "Grade": found.grade.tolist(),
        "Action": [action if new == NOTHING else f"{action} → {new}" for action, new in new_values],
        "Reason": _cut(found.reason, 240),
    }
    return {heading: column for heading, column in cells.items() if column is not None}


def _cut(texts: Texts, most: int) -> list[str]:
    return [text if len(text) <= most else text[: most - 1] + "…" for text in texts.tolist()]


def _groups(labels: Texts) -> list[str]:
    codes, distinct = pd.factorize(labels)
    return list(np.array([group_name(label) for label in distinct], object)[codes])


def _numbers(values: Floats) -> list[str]:
    return _spelled(values, exact(values))


def _spelled(values: Floats, texts: list[str]) -> list[str]:
    return [NOTHING if gone else text for gone, text in zip(np.isnan(values), texts, strict=True)]


def _times(found: Findings) -> list[str]:
    """On their own clock, and without seconds that are zero."""
    text = pa.array(found.stamps.tz_localize(None)).cast(pa.string()).fill_null("")
    return list(pc.replace_substring_regex(text, r"(:00)?\.0+$", "").to_pylist())
