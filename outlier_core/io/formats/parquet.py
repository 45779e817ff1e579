"""Reads and writes Parquet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from copy import copy
from datetime import date, datetime
from itertools import chain, groupby
from typing import IO, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...model.arrays import Ints
from ...model.deadline import check_deadline
from ...model.window import Window, last_day_of
from ...stats.batches import one_behind
from ..cells import is_text
from ..files import File, explaining
from ..joined import common_schema, conform
from ..snapshot import BATCH_ROWS, Dialect, Snapshot


class _RowGroup(NamedTuple):
    file: File
    number: int
    first_row: int
    size: int


class ParquetSnapshot(Snapshot):
    """One file or many. Folders such as `year=2024/` give columns."""

    def __init__(self, files: Sequence[File], name_files: bool) -> None:
        self.dialect = Dialect("parquet", ".parquet")
        self.groups: list[_RowGroup] = []
        self.name_files = name_files
        self.folder_cells = _folder_cells(files)
        schemas = []
        for file in files:
            with _reading(file), pq.ParquetFile(file.path) as parquet:
                schemas.append(parquet.schema_arrow)
                first_row = 0
                for number in range(parquet.num_row_groups):
                    size = parquet.metadata.row_group(number).num_rows
                    self.groups.append(_RowGroup(file, number, first_row, size))
                    first_row += size
        self.schema = common_schema(schemas)
        for name, cells in self.folder_cells.items():
            if name not in self.schema.names:
                self.schema = self.schema.append(pa.field(name, next(iter(cells.values())).type))

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        schema = self.fields(columns)
        size = max(1024, BATCH_ROWS * 16 // max(len(schema), 16))
        for file, groups in groupby(self.groups, lambda group: group.file):
            with (
                _reading(file),
                pq.ParquetFile(file.path, pre_buffer=False, buffer_size=1 << 18) as parquet,
            ):
                stored = set(parquet.schema_arrow.names)
                names = [name for name in schema.names if name in stored]
                for group in groups:  # one at a time, or Arrow holds on to them all
                    check_deadline()
                    for batch in parquet.iter_batches(size, [group.number], names):
                        for name, cells in self.folder_cells.items():
                            if name in schema.names and name not in stored:
                                batch = batch.append_column(
                                    name, pa.repeat(cells[file], len(batch))
                                )
                        yield conform(batch, schema)

    def places(self, rows: Ints) -> list[str]:
        if not self.name_files:
            return super().places(rows)
        starts = self._starts()
        places = []
        for row, at in zip(rows, np.searchsorted(starts, rows, side="right") - 1, strict=True):
            group = self.groups[at]
            places.append(f"row {group.first_row + row - starts[at]} of {group.file.name}")
        return places

    def slices(self, count: int) -> list[tuple[int, Snapshot]]:
        starts = self._starts()
        parts: list[tuple[int, Snapshot]] = []
        shares = starts[:-1] * count // (starts[-1] + 1)
        for _, members in groupby(range(len(self.groups)), shares.__getitem__):
            numbers, part = list(members), copy(self)
            part.groups = [self.groups[at] for at in numbers]
            parts.append((int(starts[numbers[0]]), part))
        return parts or [(0, self)]

    def narrowed(self, window: Window) -> Snapshot:
        def is_before(latest: date | None) -> bool:
            if isinstance(latest, datetime) and bool(latest.tzinfo) == bool(window.since.tzinfo):
                return latest < window.since
            return latest is not None and _day(latest) < window.first_day

        part, latest = copy(self), self._latest(window.column)
        part.groups = [group for group in self.groups if not is_before(latest.get(group))]
        return part

    def folders_follow(self, column: str) -> bool:
        if column in self.folder_cells:
            return True
        latest = self._latest(column)
        return all(
            (last := last_day_of(group.file.name))
            and group in latest
            and _day(latest[group]) <= last
            for group in self.groups
            if group.size
        )

    def _latest(self, column: str) -> dict[_RowGroup, date]:
        """Each row group's latest time, where its statistics tell and no time is missing."""
        latest = {}
        for file, groups in groupby(self.groups, lambda group: group.file):
            with _reading(file):
                metadata = pq.read_metadata(file.path)
            paths = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
            for group in groups if column in paths else ():
                known = metadata.row_group(group.number).column(paths.index(column)).statistics
                if known and known.has_min_max and known.null_count == 0:
                    with suppress(ValueError):
                        latest[group] = (
                            known.max
                            if isinstance(known.max, date)
                            else date.fromisoformat(str(known.max)[:10])
                        )
        return latest

    def _starts(self) -> Ints:
        return np.cumsum([0, *(group.size for group in self.groups)])


def write_parquet(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    first = next(batches := iter(batches))
    schema = pa.schema([f.remove_metadata() for f in first.schema], first.schema.metadata)
    # Floats and times overflow a dictionary, after much hashing.
    coded = [f.name for f in schema if is_text(f.type) or pa.types.is_integer(f.type)]
    with pq.ParquetWriter(stream, schema, use_dictionary=coded) as writer:
        one_behind(writer.write_batch, chain([first], batches))


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _reading(file: File) -> AbstractContextManager[None]:
    return explaining(f"{file.name} is damaged, cut short or not Parquet", pa.ArrowException)


def _folder_cells(files: Sequence[File]) -> dict[str, dict[File, pa.Scalar]]:
    """For each column that folders name, its cell in each file."""
    pairs = [dict(re.findall(r"([^/=]+)=([^/]*)/", file.name)) for file in files]
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(pairs)):
        texts = [
            unquote(pair.get(name, "")).removeprefix("__HIVE_DEFAULT_PARTITION__") for pair in pairs
        ]
        are_whole = all(re.fullmatch(r"|0|-?[1-9]\d{0,14}", text) for text in texts)
        cells = pa.array([text or None for text in texts], pa.string())
        columns[name] = dict(
            zip(files, cells.cast(pa.int64()) if are_whole else cells, strict=True)
        )
    return columns
