"""Writes netCDF: a copy of the source with the changed values, or else a table of its own."""

import shutil
from collections.abc import Iterable
from typing import IO, Any

import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.arrays import Ints
from ...model.errors import OutlierError
from ..cells import as_text, cast_or_none, flat, is_moment, is_number, is_text
from ..files import explaining
from ..mixed import unmarked
from ..scratch import scratch_folder
from ..snapshot import Dialect, Envelope
from .netcdf import LIBRARY, Rows, Variable, fill_values, is_time, opened, stored

_FLAGS = {"good": 1, "untested": 2, "suspect": 3, "fault": 4, "missing": 9, "estimated": 8}
_TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds"}
_OF_THE_LAYOUT = {
    *("scale_factor", "add_offset", "missing_value", "valid_range", "valid_min", "valid_max"),
    *("bounds", "coordinates", "grid_mapping", "ancillary_variables", "cf_role", "featureType"),
    *("instance_dimension", "calendar"),
}
"""Attributes that would be untrue of unpacked values in another shape."""


def write_netcdf(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    table, envelope = pa.Table.from_batches(list(batches)), dialect.envelope
    is_copy = bool(envelope.records) and not envelope.is_excerpt
    with scratch_folder() as folder, LIBRARY, explaining("Cannot write netCDF", RuntimeError):
        path = folder / "draft.nc"
        if is_copy:
            shutil.copyfile(envelope.document.path, path)
        with netCDF4.Dataset(path, "a" if is_copy else "w") as dataset:
            (_edit if is_copy else _create)(dataset, table, envelope)
            _link_flags(dataset, table.schema)
        with path.open("rb") as draft:
            shutil.copyfileobj(draft, stream)


def _edit(dataset: Any, table: pa.Table, envelope: Envelope) -> None:
    """The file keeps its shape, so a dropped row stays, with no readings."""
    rows, kept = Rows(dataset, envelope.document), np.asarray(envelope.records)
    dropped, numbered = np.setdiff1d(np.arange(len(rows)), kept), rows.unnamed_axes()
    own = {variable.name: variable for variable in rows.variables}
    for field, cells in zip(table.schema, map(flat, table.columns), strict=True):
        if (variable := own.get(field.name)) is not None:
            _change(variable, rows, kept, cells)
            if rows.is_measured(variable) and is_number(cells.type):
                _put(variable, rows.places(variable)[dropped], np.full(len(dropped), np.nan))
        elif field.name not in numbered:
            shape = [rows.sizes[axis] for axis in rows.axes]
            places = np.ravel_multi_index([rows.positions[axis] for axis in rows.axes], shape)
            lines = np.full(np.prod(shape), -1)
            if cells.type == pa.bool_():  # a row is dropped for being an outlier
                lines[places[dropped]], cells = (
                    len(cells),
                    pa.concat_arrays([cells, pa.array([True])]),
                )
            lines[places[kept]] = np.arange(len(kept))
            _add(dataset, field, cells.take(pa.array(lines, mask=lines < 0)), rows.axes)


def _change(variable: Variable, rows: Rows, kept: Ints, cells: pa.Array) -> None:
    old, places = rows.column(variable).take(kept), rows.places(variable)[kept]
    if old.equals(cells):
        return
    if is_number(cells.type) and is_number(old.type):
        before, after = (np.asarray(it.cast(pa.float64(), safe=False)) for it in (old, cells))
        changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
        _put(variable, places[changed], after[changed])
        if len(np.unique(places)) == len(places) or rows.column(variable).take(kept).equals(cells):
            return
    raise OutlierError(
        f"The changes to '{variable.name}' do not fit its place in the netCDF file. "
        "Leave it unchanged, or write Parquet or CSV."
    )


def _put(variable: Variable, places: Ints, values: Any) -> None:
    """Packs new values as the variable's own are. All others stay to the bit."""
    if not len(places):
        return
    raw, missing = stored(variable), np.isnan(values)
    values = (values - getattr(variable, "add_offset", 0)) / getattr(variable, "scale_factor", 1)
    is_stated = hasattr(variable, "_FillValue") or hasattr(variable, "missing_value")
    if raw.dtype.kind != "f":
        values = np.rint(np.nan_to_num(values)).astype(np.int64)
        if missing.any() and not is_stated:
            variable.missing_value = raw.dtype.type(netCDF4.default_fillvals[raw.dtype.str[1:]])
    raw[places] = values
    if missing.any() and (is_stated or raw.dtype.kind != "f"):
        raw[places[missing]] = fill_values(variable)[0]
    variable[...] = raw.reshape(variable.shape)


def _create(dataset: Any, table: pa.Table, envelope: Envelope) -> None:
    """One dimension for all rows: the time, if it rises throughout."""
    time = next((field.name for field in table.schema if is_moment(field.type)), None)
    rises = (
        time
        and not table[time].null_count
        and pc.all(pc.less(table[time][:-1], table[time][1:])).as_py()
    )
    axis = time if rises else "obs_" if "obs" in table.column_names else "obs"
    dataset.createDimension(axis, len(table))
    for field, cells in zip(table.schema, map(flat, table.columns), strict=True):
        variable = _add(dataset, field, cells, (str(axis),))
        if time and not rises and field.name != time and " " not in time:
            variable.coordinates = time
    if envelope.document:
        with opened(envelope.document) as source:
            _copy_attributes(source, dataset)
            for name in source.variables.keys() & dataset.variables.keys():
                _copy_attributes(source[name], dataset[name])


def _copy_attributes(source: Any, target: Any) -> None:
    skipped = _OF_THE_LAYOUT | ({"units"} if is_time(target) else set())
    names = [name for name in source.ncattrs() if name not in skipped and name[0] != "_"]
    target.setncatts({name: source.getncattr(name) for name in names})


def _add(dataset: Any, field: pa.Field, cells: pa.Array, axes: tuple[str, ...]) -> Variable:
    if "/" in field.name:  # it would start a group
        raise OutlierError(f"netCDF allows no / in the name '{field.name}'. Write Parquet or CSV.")
    cells, attributes = _encoded(field, cells)
    if is_text(cells.type):
        variable = dataset.createVariable(field.name, str, axes)
        values = np.asarray(cells.fill_null(""), object)
    else:
        dtype = np.dtype(cells.type.to_pandas_dtype())
        fill = np.nan if dtype.kind == "f" else netCDF4.default_fillvals[dtype.str[1:]]
        stated = fill if cells.null_count or dtype.kind == "f" else None
        variable = dataset.createVariable(field.name, dtype, axes, fill_value=stated)
        values = np.asarray(cells.fill_null(fill))
    variable[...] = values.reshape([len(dataset.dimensions[axis]) for axis in axes])
    variable.setncatts(attributes)
    return variable


def _encoded(field: pa.Field, cells: pa.Array) -> tuple[pa.Array, dict[str, Any]]:
    """The cells as numbers or text, and the attributes that say what they mean."""
    if b"flag_of" in (field.metadata or {}):
        if is_text(cells.type):
            cells = pa.array(_FLAGS.values()).take(pc.index_in(as_text(cells), pa.array(_FLAGS)))
        return cells.cast(pa.int8()), _meanings(_FLAGS)
    if cells.type == pa.bool_():
        return cells.cast(pa.int8()), _meanings({"false": 0, "true": 1})
    if is_moment(cells.type):
        for unit, word in _TIME_UNITS.items():
            if (times := cast_or_none(cells, pa.timestamp(unit))) is not None:
                return times.cast(pa.int64()), {"units": f"{word} since 1970-01-01 00:00:00"}
    if pa.types.is_floating(cells.type):
        return cells if cells.type == pa.float64() else cells.cast(pa.float32()), {}
    if pa.types.is_integer(cells.type):  # a narrow type may need its fill value for a reading
        return cells if cells.type == pa.uint64() else cells.cast(pa.int64()), {}
    return unmarked(field, as_text(cells)), {}


def _meanings(flags: dict[str, int]) -> dict[str, Any]:
    return {
        "flag_values": np.array(list(flags.values()), np.int8),
        "flag_meanings": " ".join(flags),
    }


def _link_flags(dataset: Any, schema: pa.Schema) -> None:
    for field in schema:
        if (owner := (field.metadata or {}).get(b"flag_of", b"").decode()) in dataset.variables:
            others = getattr(dataset[owner], "ancillary_variables", "").split()
            dataset[owner].ancillary_variables = " ".join([*others, field.name])
