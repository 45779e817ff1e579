"""The values that a dataset's latest run checked, kept for the review app.

Each partition writes a folder of plain Arrow files, which readers map into memory. The values stay
in the table's order, as sorting them would cost the run more than it saves a view.
"""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..config.dataset import Dataset
from ..model.arrays import Floats, Ints, Mask
from ..model.table import Table, Times
from .runs import RunStore, restrict

_FOLDER = ".series"
_VALUES, _GROUPS, _RANGES = "values.arrow", "groups.arrow", "ranges.arrow"
_RANGE_FIELDS = ("ranks", "opens", "expected", "lower", "upper")


@dataclass(frozen=True)
class ExpectedRange:
    detector: str
    column: str
    ranks: Ints
    """Rising places in the table's order by group and time."""
    opens: Mask
    """Where the range does not continue from the place before."""
    expected: Floats
    lower: Floats
    upper: Floats


def draft_series(
    store: RunStore, table: Table, dataset: Dataset, ranges: list[ExpectedRange], mode: int
) -> None:
    """Writes one partition. If the disk is full, the run goes on without."""
    if not (table.size and dataset.numbers):
        return
    filled = np.diff(table.offsets) > 0
    labels = table.groups.labels.filter(filled) if table.groups else pa.array([""])
    groups = {
        "label": labels,
        "start": table.offsets[:-1][filled],
        "stop": table.offsets[1:][filled],
    }
    # Named by its content, so that a partition that is redone replaces itself.
    folder = store.work / _FOLDER / hashlib.sha256(labels[0].as_py().encode()).hexdigest()[:16]
    by_column = {it.column: it for it in reversed(ranges)}  # the first detector's
    about = {
        "columns": dataset.numbers,
        "points": [pair.columns for pair in dataset.geo],
        "is_grouped": bool(table.groups),
        "ranges": [(it.column, it.detector) for it in by_column.values()],
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write(folder / _VALUES, [_values(table, dataset.numbers)], {"about": json.dumps(about)})
        _write(folder / _GROUPS, [groups])
        if batches := [{n: getattr(it, n) for n in _RANGE_FIELDS} for it in by_column.values()]:
            _write(folder / _RANGES, batches)
        restrict(mode, folder, *folder.iterdir())
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)


def keep_series(store: RunStore, run_id: str, rows: int) -> None:
    """Replaces an earlier run's copy with the draft, if that has all of these rows."""
    shutil.rmtree(store.folder / _FOLDER, ignore_errors=True)
    draft = store.work / _FOLDER
    with suppress(OSError, pa.ArrowException):
        if sum(len(SeriesPart(part).values) for part in draft.iterdir()) == rows:
            (store.folder / _FOLDER).mkdir()
            draft.rename(store.folder / _FOLDER / run_id)


def open_series(store: RunStore, run_id: str) -> list["SeriesPart"]:
    """None of them if the copy is not this run's."""
    with suppress(OSError, pa.ArrowException):
        return list(map(SeriesPart, sorted((store.folder / _FOLDER / run_id).iterdir())))
    return []


class SeriesPart:
    """Some whole groups. Rows count within it."""

    def __init__(self, folder: Path) -> None:
        self.values, self.groups = (_open(folder / it).get_batch(0) for it in (_VALUES, _GROUPS))
        about = json.loads(self.values.schema.metadata[b"about"])
        self.columns: list[str] = about["columns"]
        self.points: list[list[str]] = about["points"]
        self.is_grouped: bool = about["is_grouped"]
        self.is_numbered = "row" in self.values.schema.names
        """Whether it knows its rows' numbers among those of other parts."""
        self._detectors: dict[str, str] = dict(about["ranges"])
        self._ranges = _open(folder / _RANGES) if self._detectors else None

    @cached_property
    def time(self) -> Times | None:
        if "time" not in self.values.schema.names:
            return None
        cells = self.values["time"]
        zone = cells[:0].to_pandas().dt.tz
        return Times(cells.view(pa.int64()).to_numpy(), zone)

    def column(self, name: str) -> Floats:
        return np.asarray(self.values[f"value {self.columns.index(name)}"])

    def filled(self, name: str) -> Mask | None:
        """The values that resampling filled in."""
        return self._optional(f"filled {self.columns.index(name)}")

    def source_rows(self, rows: Ints) -> Ints:
        numbers = self._optional("row")
        return rows if numbers is None else numbers[rows]

    def ranks_of(self, group: str) -> slice | None:
        """The group's places in the order by group and time. None if it is in another part."""
        if (at := pc.index(self.groups["label"], group).as_py()) < 0:
            return None
        return slice(self.groups["start"][at].as_py(), self.groups["stop"][at].as_py())

    def rows_at(self, ranks: slice | Ints) -> Any:
        """An index into the columns."""
        order = self._optional("order")
        return ranks if order is None else order[ranks]

    def expected_range(self, column: str) -> ExpectedRange | None:
        if not (self._ranges and column in self._detectors):
            return None
        batch = self._ranges.get_batch(list(self._detectors).index(column))
        arrays = (np.asarray(batch[name]) for name in _RANGE_FIELDS)
        return ExpectedRange(self._detectors[column], column, *arrays)

    def _optional(self, name: str) -> NDArray[Any] | None:
        return np.asarray(self.values[name]) if name in self.values.schema.names else None


def _values(table: Table, names: list[str]) -> dict[str, Any]:
    arrays: dict[str, Any] = {"order": table.order, "row": table.source_rows}
    if table.time:
        arrays["time"] = pa.array(table.time.utc).view(pa.timestamp("us", table.time.zone))
    for at, column in enumerate(table.columns[name] for name in names):
        arrays |= {f"value {at}": column.values, f"filled {at}": column.filled}
    return {name: array for name, array in arrays.items() if array is not None}


def _write(path: Path, batches: list[dict[str, Any]], metadata: Any = None) -> None:
    records = [pa.record_batch(batch, metadata=metadata) for batch in batches]
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_file(sink, records[0].schema) as file:
        for record in records:
            file.write_batch(record)


def _open(path: Path) -> pa.ipc.RecordBatchFileReader:
    return pa.ipc.open_file(pa.memory_map(str(path)))
