"""Config lines that a reader can paste into a dataset's entry."""

import json
import re
from itertools import combinations, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...checks.base import Check
from ...config.dataset import Dataset
from ...model.finding import Findings

_PLAIN = re.compile(r"(?!null$)[a-z_][\w.]*|\d[\d-]*( [\d:.+-]*\d)?", re.IGNORECASE | re.ASCII)


def accept_line(episode: Findings, dataset: Dataset) -> str | None:
    """Accepts the rows of these findings: by their time, or else by their key or values."""
    times = episode.stamps.dropna()
    span = {"from": _moment(times.min()), "to": _moment(times.max())} if len(times) else {}
    where = _cells(dataset.group_by, episode.group[0])
    if not span:  # such an episode is one row
        values = zip(
            episode.column,
            np.where(episode.text == "", episode.value, episode.text).tolist(),
            strict=True,
        )
        where |= _cells(dataset.key, episode.key[0]) or {name: it for name, it in values if name}
        if not where:
            return None
    return f"accept: {_flow([span | ({'where': where} if where else {})])}"


def _moment(time: pd.Timestamp) -> str:
    """With its clock even at midnight, as a bare date would cover the whole day."""
    return str(time.isoformat(" ", "auto" if time.second or time.microsecond else "minutes"))


def detector_entry(detector: Check, setting: float | str | None = None) -> str:
    """The detector as an item of `detectors`, with its own setting or another."""
    entry = {"method": detector.method} | detector.model_dump(mode="json", exclude_defaults=True)
    return _flow(entry | ({} if setting is None else {detector.setting: setting}))


def _cells(columns: list[str], label: str) -> dict[str, Any]:
    """The cells that a label was joined from: each reading of it, if a cell holds the separator."""
    if not columns:
        return {}
    parts = label.split(" / ")
    readings = [
        [" / ".join(parts[start:end]) for start, end in pairwise((0, *cuts, len(parts)))]
        for cuts in islice(combinations(range(1, len(parts)), len(columns) - 1), 50)
    ]
    cells = (list(dict.fromkeys(options)) for options in zip(*readings, strict=True))
    return {name: it[0] if len(it) == 1 else it for name, it in zip(columns, cells, strict=False)}


def _flow(value: Any) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value).removesuffix(".0")
    if _PLAIN.fullmatch(value):
        return value
    return json.dumps(re.sub(r"\$\{\w+\}", r"$\g<0>", value), ensure_ascii=False)
