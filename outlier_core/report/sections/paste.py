"""Config lines that a reader can paste into a dataset's entry."""

import json
import re
from typing import Any

import pandas as pd

from ...config.dataset import Dataset

_PLAIN = re.compile(r"(?!null$)[a-z_][\w.]*|[\d-]+(T[\d:.+-]+)?", re.IGNORECASE | re.ASCII)


def accept_line(episode: pd.DataFrame, dataset: Dataset) -> str:
    """Accepts the rows of these findings: by their time, or else by their key or values."""
    first = episode.iloc[0]
    rule: dict[str, Any] = {}
    where = _cells(dataset.group_by, first["group"])
    timed = episode["time"].notna().all()
    if timed:
        rule = {"from": episode["time"].min().isoformat(), "to": episode["time"].max().isoformat()}
    elif key := _cells(dataset.key, first["key"]):
        where |= key
    if not (timed or _cells(dataset.key, first["key"])) or (dataset.group_by and not where):
        for column, values in episode.groupby("column", sort=False)["value"]:
            spelled = list(dict.fromkeys(values.tolist()))
            where[column] = spelled[0] if len(spelled) == 1 else spelled
    return f"accept: {_flow([rule | ({'where': where} if where else {})])}"


def detectors_line(dataset: Dataset, name: str, setting: float | str) -> str:
    """All of the dataset's detectors, with this one's setting changed."""
    entries = []
    for own, detector in zip(dataset.detector_names, dataset.detectors, strict=True):
        entry = {"method": detector.method} | detector.model_dump(
            mode="json", exclude_defaults=True
        )
        entries.append(entry | ({detector.setting or "": setting} if own == name else {}))
    return f"detectors: {_flow(entries)}"


def _cells(columns: list[str], label: str) -> dict[str, Any]:
    """The cells that a label was joined from. None where a cell may hold the separator."""
    cells = label.split(" / ") if len(columns) > 1 else [label]
    return dict(zip(columns, cells, strict=True)) if len(cells) == len(columns) else {}


def _flow(value: Any) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value).removesuffix(".0")
    if _PLAIN.fullmatch(value) and value != "-":
        return value
    return json.dumps(re.sub(r"\$\{\w+\}", r"$\g<0>", value), ensure_ascii=False)
