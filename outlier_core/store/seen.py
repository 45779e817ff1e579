"""Which outliers earlier runs already had. They are matched by id, as rows move."""

import csv
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ..model.arrays import Mask, distinct
from ..model.finding import Ids, value_ids
from ..model.terms import ACCEPTED
from .runs import RunStore

_IDS = "outlier_ids.bin"
_RUNS_RECALLED = 1000


def recall(store: RunStore, ids: Ids, draft: Path) -> Mask | None:
    """Notes this run's outliers, and says which are new. None if no earlier run found any data."""
    unseen = distinct(ids)
    (draft / _IDS).write_bytes(unseen.astype("<u8").tobytes())
    compared = False
    for run_id in store.run_ids()[:_RUNS_RECALLED]:
        with suppress(OSError, ValueError):  # a run that ended in an error has no findings
            unseen, compared = unseen[~pd.Index(unseen).isin(_ids_in(store.runs / run_id))], True
        if compared and not len(unseen):
            break
    return np.asarray(pd.Index(ids).isin(unseen)) if compared else None


def _ids_in(folder: Path) -> Ids:
    if (folder / _IDS).exists():
        return np.frombuffer((folder / _IDS).read_bytes(), "<u8")
    # Format 1 kept the rows' keys alone, but its findings name the columns too.
    with (folder / "findings.csv").open(encoding="utf-8", newline="") as file:
        lines = [line for line in csv.DictReader(file) if line["action"] != ACCEPTED]
    keys, columns = (
        np.array([_unescaped(line[name]) for line in lines], object) for name in ("key", "column")
    )
    return value_ids(keys, columns)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].lstrip(" \n")[:1] in tuple("=+-@\t\r") else cell
