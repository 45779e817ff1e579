"""Which outliers earlier runs already had. They are matched by key, as rows move."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ..model.arrays import Mask, distinct
from .runs import RunStore

_KEYS = "outlier_keys.bin"
_RUNS_RECALLED = 1000
_HASH = np.dtype("<u8")


def recall(store: RunStore, keys: pd.Series, draft: Path) -> Mask | None:
    """Notes this run's keys, and says which are new. None if no earlier run found any data."""
    hashes = pd.util.hash_array(keys.to_numpy(object), categorize=False).astype(_HASH)
    unseen = distinct(hashes)
    (draft / _KEYS).write_bytes(unseen.tobytes())
    compared = False
    for run_id in store.run_ids()[:_RUNS_RECALLED]:
        with suppress(OSError, ValueError):  # a run that ended in an error has no keys
            known = np.frombuffer((store.runs / run_id / _KEYS).read_bytes(), _HASH)
            unseen, compared = np.setdiff1d(unseen, known, assume_unique=True), True
        if compared and not len(unseen):
            break
    return np.isin(hashes, unseen) if compared else None
