"""A source as it stood when the run began, readable as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from ..config.source import Format
from ..model.arrays import Ints, mask_of
from ..model.errors import OutlierError
from ..model.table import Codes, Unreadable
from ..model.window import Window
from .files import File

BATCH_ROWS = 131_072
Marked = tuple[pa.RecordBatch, list[Unreadable]]


@dataclass(frozen=True)
class Envelope:
    """The document around a table: its JSON, or a GPX or netCDF file."""

    document: Any = None
    path: tuple[str, ...] = ()
    """The keys that lead to the table."""
    shape: Literal["records", "lists", "indexed"] = "records"
    records: Sequence[Any] = ()
    """Each row as the source has it, so that what is untouched is written back exactly.

    For a file, each row's number in it.
    """
    is_excerpt: bool = False


@dataclass(frozen=True)
class Dialect:
    """How a source is written, so that cleaned data can be written the same way."""

    format: Format
    extension: str
    """With its dot, and its compression if any: `.csv.gz`."""
    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    line_end: str = "\n"
    sheet: str | None = None
    envelope: Envelope = Envelope()
    unit: str | None = None
    """The currency sign or unit that a column's cells share. None if it is not known."""
    columns: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    """Each column's own decimal mark and unit."""
    point: tuple[str, str] | None = None
    """The columns that place a GeoJSON feature."""

    def of(self, column: str) -> "Dialect":
        """How the numbers of this column are written."""
        decimal, unit = self.columns.get(column, (self.decimal, None))
        return replace(self, decimal=decimal, unit=unit)

    def only(self, rows: Ints) -> "Dialect":
        """For a table of just these rows of the source."""
        records = self.envelope.records
        kept = [records[row] for row in rows.tolist()] if records else ()
        return replace(self, envelope=replace(self.envelope, records=kept, is_excerpt=True))

    def without(self, rows: Ints | None) -> "Dialect":
        """For a table that lacks these rows of the source, or has none of them."""
        records = () if rows is None else self.envelope.records
        if rows is not None and len(rows):
            records = list(compress(records, ~mask_of(rows, len(records))))
        return replace(self, envelope=replace(self.envelope, records=records))


class Snapshot(ABC):
    """Arrow batches and a dialect. Text cells stay text. Can be pickled to a worker."""

    schema: pa.Schema
    dialect: Dialect
    fingerprint: str = ""
    """Differs when the source does."""
    notes: Sequence[str] = ()
    """Sentences on how the source was read, and on the lines that were left out."""
    warnings: Sequence[str] = ()
    """Sentences on what may be data, and was left out."""
    files: Sequence[File] = ()
    mode: int = 0o777
    """The permissions that output may have: nobody reads it who cannot read the source."""

    @abstractmethod
    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """Every row in order, with these columns or all, in batches of bounded size."""

    def marked_batches(self, columns: Sequence[str]) -> Iterator[Marked]:
        """Each batch with the faults that its cells do not show, such as ragged rows."""
        return ((batch, []) for batch in self.batches(columns))

    def codes(self, columns: Sequence[str]) -> list[Codes]:
        """The codes whose cells already hold the numbers that stand for them."""
        return []

    def fields(self, columns: Sequence[str] | None) -> pa.Schema:
        """The schema of `batches(columns)`."""
        return self.schema if columns is None else pa.schema(map(self.schema.field, columns))

    def to_table(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Every row at once."""
        return pa.Table.from_batches(self.batches(columns), self.fields(columns))

    def head(self, count: int, columns: Sequence[str] | None = None) -> pa.RecordBatch:
        """Up to `count` rows from the start."""
        empty = pa.RecordBatch.from_pylist([], self.fields(columns))
        return next(filter(len, self.batches(columns)), empty).slice(0, count)

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        """Some rows, given in rising order."""
        parts, start = [], 0
        for batch in self.batches(columns) if len(rows) else ():
            first, stop = np.searchsorted(rows, [start, start + len(batch)])
            parts.append(batch.take(rows[first:stop] - start))
            start += len(batch)
            if stop == len(rows):
                break
        return pa.Table.from_batches(parts) if parts else self.fields(columns).empty_table()

    def places(self, rows: Ints) -> list[str]:
        """Where users find these rows in the source, such as "line 12"."""
        return [f"row {row}" for row in rows]

    def narrowed(self, window: Window) -> "Snapshot":
        """Without those rows before the window that can be told without reading them."""
        return self

    def folders_follow(self, column: str) -> bool:
        """Whether no time in the column is later than its file's folders say."""
        return False

    def slices(self, count: int) -> list[tuple[int, "Snapshot"]]:
        """At most `count` consecutive parts to read apart, each with its first row."""
        return [(0, self)]

    def check_unchanged(self) -> None:
        """Raise `OutlierError` if the source has changed since it was opened."""
        for file in self.files:
            if file.has_changed():
                raise OutlierError(
                    f"{file.name} changed while it was being read. Run again when it is complete."
                )


class TableSnapshot(Snapshot):
    """A table in memory: a workbook's sheet, a JSON document or a resampled table."""

    def __init__(self, table: pa.Table, dialect: Dialect) -> None:
        self.table, self.schema, self.dialect = table, table.schema, dialect

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        table = self.table if columns is None else self.table.select(columns)
        yield from table.to_batches(BATCH_ROWS)


class NumberedSnapshot(TableSnapshot):
    """A table in memory whose rows users know by other numbers, such as a sheet's."""

    def __init__(self, table: pa.Table, dialect: Dialect, noun: str, numbers: Sequence[int]):
        super().__init__(table, dialect)
        self.noun, self.numbers = noun, numbers

    def places(self, rows: Ints) -> list[str]:
        return [f"{self.noun} {self.numbers[row]}" for row in rows]
