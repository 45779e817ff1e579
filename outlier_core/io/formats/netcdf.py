"""Reads netCDF time series of one station or many, in the layouts of the CF conventions."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import RLock
from typing import Any, cast

import netCDF4
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...model import limits
from ...model.arrays import SECOND, Ints, Mask
from ...model.wording import listed
from ..files import File, explaining
from ..snapshot import Dialect, Envelope, Snapshot, TableSnapshot

Variable = Any
LIBRARY = RLock()
"""The netCDF library must not be used by two threads at once."""

_DESCRIBING = {"flag_values", "flag_masks", "flag_meanings", "cf_role", "instance_dimension"}


def read_netcdf(file: File) -> Snapshot:
    with opened(file) as dataset:
        rows = Rows(dataset, file)
        fields, columns = [], []
        for name, cells in rows.unnamed_axes().items():
            fields.append(pa.field(name, pa.int64(), metadata={"describes": "rows"}))
            columns.append(cells)
        for variable in rows.variables:
            columns.append(cells := rows.column(variable))
            marks = None if rows.is_measured(variable) else {"describes": "rows"}
            fields.append(pa.field(variable.name, cells.type, metadata=marks))
        unchecked, others = rows.left_out()
    envelope = Envelope(file, records=range(len(rows)))
    table = pa.table(columns, pa.schema(fields))
    snapshot = TableSnapshot(table, Dialect("netcdf", ".nc", envelope=envelope))
    if unchecked:
        snapshot.warnings = [f"Not checked, as they have other dimensions: {listed(unchecked)}."]
    if others:
        snapshot.notes = [f"No columns, and kept only in netCDF output: {listed(others)}."]
    return snapshot


@contextmanager
def opened(file: File) -> Iterator[Any]:
    """From memory, because from disk the library reads zeros past the end of a cut file."""
    content = file.path.read_bytes()
    with (
        LIBRARY,
        explaining(f"{file.name} is damaged, cut short or not netCDF", RuntimeError),
        netCDF4.Dataset("source", memory=content) as dataset,
    ):
        yield dataset


class Rows:
    """The table in a file: a row for each station and time, and a column for each variable."""

    def __init__(self, dataset: Any, file: File) -> None:
        self.dataset, self.file = dataset, file
        self.sizes = {name: len(axis) for name, axis in dataset.dimensions.items()}
        every = list(dataset.variables.values())
        self.bounds = {getattr(it, "bounds", None) for it in every}
        plain = [it for it in every if _is_plain(it) and it.name not in self.bounds]
        self.time = max(filter(is_time, plain), key=_likeness_to_time, default=None)
        self.axes = self._table_axes(plain)
        shape = [self.sizes[axis] for axis in self.axes]
        if sum(size > 1 for size in shape) > 2:
            raise file.unreadable(f"is a grid over {listed(self.axes)}, not series of stations.")
        if math.prod(shape) > limits.SHEET_CELLS:
            raise file.unreadable(f"has more than {limits.SHEET_CELLS:,} rows, which is the limit.")

        self.positions = dict(
            zip(self.axes, np.indices(shape).reshape(len(shape), -1), strict=True)
        )
        self.positions |= self._ragged_stations(plain)
        self.variables = [it for it in plain if self._is_column(it)]
        if self.time is not None and len(_axes(self.time)) > 1:
            self._drop_padding()

    def __len__(self) -> int:
        return len(self.positions[self.axes[0]])

    def places(self, variable: Variable) -> Ints:
        """Where each row's cell is in the variable's flattened values."""
        places = np.zeros(len(self), np.int64)
        for axis in _axes(variable):
            places = places * self.sizes[axis] + self.positions.get(axis, 0)
        return places

    def column(self, variable: Variable) -> pa.Array:
        return _cells(variable, self.file).take(self.places(variable))

    def is_measured(self, variable: Variable) -> bool:
        """Whether each row has a value of its own, which is no coordinate or flag."""
        is_described = _DESCRIBING & set(variable.ncattrs()) or variable.name in self.sizes
        return self._spans(variable, self.axes) and not (is_described or is_time(variable))

    def unnamed_axes(self) -> dict[str, Ints]:
        """The number of each row's station, where no variable names it."""
        named = {_axes(it) for it in self.variables if it.name in self.sizes or _is_text(it)}
        along = () if self.time is None else _axes(self.time)[-1:]
        return {
            axis: places
            for axis, places in self.positions.items()
            if len(self.positions) > 1 and self.sizes[axis] > 1 and (axis,) not in {*named, along}
            if axis not in self.dataset.variables
        }

    def left_out(self) -> tuple[list[str], list[str]]:
        """The names of what may be readings but is not checked, and of the other non-columns."""
        along = self.axes if self.time is None else _axes(self.time)
        columns, unchecked, others = {it.name for it in self.variables}, [*self.dataset.groups], []
        for name, variable in self.dataset.variables.items():
            is_series = self._spans(variable, along) and not is_time(variable)
            is_whole = name in columns and self._spans(variable, self.axes)
            if is_series and not is_whole and name not in self.bounds:
                unchecked.append(name)
            elif name not in columns:
                others.append(name)
        return unchecked, others

    def _spans(self, variable: Variable, axes: tuple[str, ...]) -> bool:
        long = {axis for axis in axes if self.sizes[axis] != 1} or set(axes)
        return long <= set(_axes(variable))

    def _table_axes(self, variables: list[Variable]) -> tuple[str, ...]:
        """The dimensions that most variables along the time have."""
        along = set(() if self.time is None else _axes(self.time))
        shapes = Counter(
            _axes(it)
            for it in variables
            if _axes(it) and along <= set(_axes(it)) and not is_time(it)
        )
        if not shapes:
            raise self.file.unreadable("has no variable that holds a series.")
        return max(
            shapes, key=lambda axes: (shapes[axes], math.prod(map(self.sizes.__getitem__, axes)))
        )

    def _ragged_stations(self, variables: list[Variable]) -> dict[str, Ints]:
        """Each row's station, where the stations' readings share one dimension."""
        stations = {}
        for variable in variables if len(self.axes) == 1 else ():
            if getattr(variable, "sample_dimension", None) == self.axes[0]:
                counts = np.ma.filled(variable[:], 0).ravel()
                stations[_axes(variable)[0]] = np.repeat(np.arange(len(counts)), counts)
            elif getattr(variable, "instance_dimension", None) in self.sizes:
                stations[variable.instance_dimension] = np.ma.filled(variable[:], -1)
        for axis, own in stations.items():
            if len(own) != len(self) or not np.isin(own, range(self.sizes[axis])).all():
                raise self.file.unreadable(f"does not give every reading a place in '{axis}'.")
        return stations

    def _is_column(self, variable: Variable) -> bool:
        axes, attributes = _axes(variable), set(variable.ncattrs())
        if attributes & {"sample_dimension", "grid_mapping_name"}:
            return False
        if not axes:  # many a scalar holds nothing but its attributes
            return bool(_cells(variable, self.file)[0].is_valid)
        return all(axis in self.positions or self.sizes[axis] == 1 for axis in axes)

    def _drop_padding(self) -> None:
        """Stations with fewer readings are filled up with rows that hold nothing."""
        filled = np.zeros(len(self), bool)
        for variable in [self.time, *filter(self.is_measured, self.variables)]:
            filled |= np.asarray(self.column(variable).is_valid())
        self.positions = {axis: places[filled] for axis, places in self.positions.items()}


def is_time(variable: Variable) -> bool:
    return " since " in str(getattr(variable, "units", "")) and not _is_text(variable)


def stored(variable: Variable) -> NDArray[Any]:
    """The values as the file has them, flattened."""
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    return np.ravel(variable[...])


def fill_values(variable: Variable) -> NDArray[Any]:
    """What stands for no value. A byte has no default, as all its values may be needed."""
    stated = [getattr(variable, name, ()) for name in ("_FillValue", "missing_value")]
    numbers: list[Any] = [it for own in stated for it in np.ravel(own) if isinstance(it, np.number)]
    if not hasattr(variable, "_FillValue") and variable.dtype.itemsize > 1:
        numbers.append(netCDF4.default_fillvals[variable.dtype.str[1:]])
    is_float = variable.dtype.kind == "f"
    return np.array([it for it in numbers if is_float or np.isfinite(it)]).astype(variable.dtype)


def _axes(variable: Variable) -> tuple[str, ...]:
    """The last dimension of characters only spells a text."""
    return tuple(variable.dimensions[: -1 if variable.dtype == "S1" else None])


def _is_text(variable: Variable) -> bool:
    return variable.dtype is str or variable.dtype.kind == "S"


def _is_plain(variable: Variable) -> bool:
    is_ragged = isinstance(variable.datatype, netCDF4.VLType)
    return _is_text(variable) or (variable.dtype.kind in "iuf" and not is_ragged)


def _likeness_to_time(variable: Variable) -> tuple[bool, bool]:
    says = (getattr(variable, "standard_name", ""), getattr(variable, "axis", ""), variable.name)
    return bool(_axes(variable)), bool({"time", "t"} & {str(it).lower() for it in says})


def _cells(variable: Variable, file: File) -> pa.Array:
    """Values outside `valid_range` stay, for they are what the checks are to find."""
    values = stored(variable)
    if _is_text(variable):
        if variable.dtype is not str:
            length = variable.shape[-1] if variable.shape else 1
            values = np.char.decode(
                values.view(f"S{length}"), getattr(variable, "_Encoding", "utf-8")
            )
        return pa.array([text or None for text in values.tolist()], pa.string())
    missing = np.isin(values, fill_values(variable)) | np.isnan(values)
    variable.set_auto_scale(True)
    values = np.ravel(variable[...])
    values = values.astype(values.dtype.newbyteorder("="))
    if is_time(variable):
        return _times(variable, values, missing, file)
    return pa.array(values, mask=missing)


def _times(variable: Variable, counts: NDArray[Any], missing: Mask, file: File) -> pa.Array:
    """The library converts two values, as it takes microseconds for each."""
    units, calendar = variable.units, getattr(variable, "calendar", "standard")
    if units.startswith("nanoseconds"):
        units, counts = units.replace("nano", "micro"), counts // 1000
    start = int(np.median(counts[~missing])) if not missing.all() else 0
    try:
        first, second = cast(Any, netCDF4.num2date([start, start + 1], units, calendar))
        if first.calendar not in ("standard", "gregorian", "proleptic_gregorian"):
            raise ValueError(f"its calendar is {calendar}")
        origin = np.datetime64(datetime.fromisoformat(first.isoformat()), "us").astype(np.int64)
    except (ValueError, OverflowError) as error:
        raise file.unreadable(
            f"has times in '{variable.name}' that cannot be read: {error}."
        ) from None
    step = (second - first) // timedelta(microseconds=1)
    wide = counts.astype(np.float64 if counts.dtype.kind == "f" else np.int64)
    micros = (np.where(missing, start, wide) - start) * step
    if micros.dtype.kind == "f":  # a fraction of a day is rarely exact
        micros = np.round(micros, -3 if step > SECOND else 0)
    if (np.abs(micros) > 2**57).any():
        raise file.unreadable(f"has a time in '{variable.name}' thousands of years from the rest.")
    return pa.array(origin + micros.astype(np.int64), pa.timestamp("us", "UTC"), mask=missing)
