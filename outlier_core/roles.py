"""Works out what a source's columns are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .config.dataset import Dataset
from .io.numbers import parse_numbers
from .io.snapshot import Snapshot


@dataclass(frozen=True)
class Guess:
    keys: dict[str, Any]
    notes: list[str]


def measured_columns(snapshot: Snapshot, dataset: Dataset) -> list[str]:
    taken = [*dataset.group_by, *dataset.key, *dataset.coordinates, *dataset.exclude]
    taken += dataset.time.columns if dataset.time else []
    names = [field.name for field in snapshot.schema if field.name not in taken]
    names = [
        n for n in names if not str(snapshot.schema.field(n).type).startswith(("time", "bool"))
    ]
    batch = next(snapshot.batches(names), None)
    if batch is None:
        return []
    return [n for n in names if np.isfinite(parse_numbers(batch[n], snapshot.dialect)[0]).any()]


def guess_roles(snapshot: Snapshot, given: dict[str, Any]) -> Guess:
    keys = {"time": name for name in snapshot.schema.names if "time" in name.lower()} | given
    return Guess({"columns": measured_columns(snapshot, Dataset(**keys))} | keys, [])
