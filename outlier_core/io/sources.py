"""Opens a source as a snapshot."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from ..config.source import Source
from .snapshot import Dialect, Snapshot, TableSnapshot


def open_source(source: Source, spool: Path) -> Snapshot:
    path = str(source.path)
    if path.endswith(".parquet"):
        return TableSnapshot(pq.read_table(path), Dialect("parquet", ".parquet"))
    types = dict.fromkeys(csv.open_csv(path).schema.names, pa.string())
    table = csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=types))
    return TableSnapshot(table, Dialect("csv", ".csv"))
