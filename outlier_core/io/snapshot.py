"""A source as it stood when the run began, readable as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..arrays import Ints
from ..config.source import Format


@dataclass(frozen=True)
class Dialect:
    """How a source is written, so that cleaned data can be written the same way."""

    format: Format
    extension: str
    """With its dot, and its compression if any: `.csv.gz`."""
    delimiter: str = ","
    decimal: str = "."


class Snapshot(ABC):
    """Arrow batches and a dialect. Text cells stay text. Can be pickled to a worker."""

    schema: pa.Schema
    dialect: Dialect
    fingerprint: str = ""
    """Differs when the source does."""

    @abstractmethod
    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """Every row in order, with these columns or all, in batches of bounded size."""

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        """Some rows, given in rising order."""
        parts, start = [], 0
        for batch in self.batches(columns) if len(rows) else ():
            first, stop = np.searchsorted(rows, [start, start + len(batch)])
            parts.append(batch.take(rows[first:stop] - start))
            start += len(batch)
        empty = self.schema.empty_table().select(self.schema.names if columns is None else columns)
        return pa.Table.from_batches(parts) if parts else empty

    def places(self, rows: Ints) -> list[str]:
        """Where users find these rows in the source, such as "line 12"."""
        return [f"row {row}" for row in rows]

    def slices(self, count: int) -> list[tuple[int, "Snapshot"]]:
        """At most `count` consecutive parts that workers can read apart, each with its first row."""
        return [(0, self)]

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise `OutlierError` if the source has changed since it was opened."""


class TableSnapshot(Snapshot):
    """A table in memory: a caller's frame, or a resampled table."""

    def __init__(self, table: pa.Table, dialect: Dialect) -> None:
        self.table, self.schema, self.dialect = table, table.schema, dialect

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        yield from (self.table if columns is None else self.table.select(columns)).to_batches()
