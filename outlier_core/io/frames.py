"""pandas frames as snapshots, and back."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from .snapshot import Dialect, Snapshot, TableSnapshot


def snapshot_of(frame: pd.DataFrame) -> Snapshot:
    table = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    return TableSnapshot(table, Dialect("parquet", ".parquet"))


def to_frame(
    snapshot: Snapshot, dataset: Dataset, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    from ..stages.load import load

    frame = pa.Table.from_batches(snapshot.batches()).to_pandas()
    table = load(snapshot, dataset)
    for name, column in table.columns.items():
        frame[name] = column.values
    if table.time and dataset.time:
        frame[dataset.time.columns[0]] = table.time.stamps(table.time.utc)
    return frame if columns is None else frame[list(columns)]
