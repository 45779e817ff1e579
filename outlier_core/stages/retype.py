"""Gives text columns real types, for frames and for destinations that have types.

A column gets a type only if no cell loses by it.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..config.source import Time
from ..inference.measured import ID_SPELLING
from ..inference.names import names_id
from ..io.cells import TEXT_MARK, as_text, bare, is_text, matches
from ..io.mixed import is_mixed, unmarked
from ..io.numbers import are_whole, parse_numbers
from ..io.snapshot import Dialect, Snapshot
from ..io.targets.base import Target
from ..io.time_numbers import UNITS
from ..io.times import TimeReader
from ..model.arrays import NO_TIME, Floats

_LOST_AS_NUMBER = rf"{ID_SPELLING}|^\+|[^-+.,\deE ]|[1-9][\d.,]{{18}}"
_NANOSECONDS = r"[.,]\d{6}\d*[1-9]"


class Converter(NamedTuple):
    convert: Callable[[pa.Array], pa.Array]
    is_mixed: bool = False


def converters_for(target: Target, source: Snapshot, dataset: Dataset) -> dict[str, Converter]:
    """What the cleaned columns need, to have the types that this destination should have."""
    kind, by_cell = source.dialect.format, target.typing == "cells"
    if target.typing == "text" or (by_cell and kind != "csv"):
        return {}
    if kind == "parquet":
        dataset = dataset.model_copy(update={"columns": [], "geo": [], "time": None})
    # A database's own types are known, however they are spelt here.
    names = [
        f.name for f in source.schema if target.dialect or b"postgresql" not in (f.metadata or {})
    ]
    found = converters(source, dataset, names, by_cell=by_cell)
    is_json = target.dialect and "json" in target.dialect.format
    return found | (_time_converter(source, dataset.time) if dataset.time and not is_json else {})


def converters(
    source: Snapshot, dataset: Dataset, columns: Iterable[str], *, by_cell: bool = False
) -> dict[str, Converter]:
    """For each of these columns that is text only for want of types.

    With `by_cell`, the numbers of a checked column become numbers even if other cells stay text.
    """
    checked = set(dataset.numbers)
    names = [
        field.name
        for field in source.fields(list(columns))
        if is_text(field.type)
        and (source.dialect.format == "csv" or is_mixed(field) or field.name in checked)
    ]
    ids = {*dataset.key, *dataset.group_by, *filter(names_id, names)}
    ids |= set(dataset.time.columns if dataset.time else [])
    tests = {
        n: _for_checked if n in checked else _for_ids if n in ids else _for_others for n in names
    }

    fitting: dict[str, set[str]] = {}
    for batch in source.batches(names) if names else ():
        for name, test in tests.items():
            if (
                fitting.get(name, True)
                and (kinds := test(batch[name], source.dialect.of(name))) is not None
            ):
                fitting[name] = fitting.get(name, kinds) & kinds

    found = {}
    for name in names:
        kinds = fitting.get(name, {"float"} if name in checked else set())
        dialect = source.dialect.of(name)
        if convert := next((to for kind, to in _NARROWEST_FIRST.items() if kind in kinds), None):
            found[name] = Converter(partial(convert, dialect=dialect))
        elif by_cell and name in checked:
            found[name] = Converter(partial(_to_mixed, dialect=dialect), is_mixed=True)
        else:
            found[name] = Converter(partial(unmarked, source.schema.field(name)))
    return found


def converted(batch: pa.RecordBatch, converters: dict[str, Converter]) -> pa.RecordBatch:
    if not converters:
        return batch
    fields, columns = list(batch.schema), batch.columns
    for at, field in enumerate(fields):
        if converter := converters.get(field.name):
            columns[at] = converter.convert(columns[at])
            metadata = {k: v for k, v in (field.metadata or {}).items() if k != b"mixed"}
            metadata |= {b"mixed": "true"} if converter.is_mixed else {}
            fields[at] = pa.field(field.name, columns[at].type, metadata=metadata)
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields, batch.schema.metadata))


def fit_floats(values: Floats) -> bool:
    """Whether integers of this size keep all their digits as floats."""
    return not (np.abs(values) >= 2**53).any()


def _time_converter(source: Snapshot, spec: Time) -> dict[str, Converter]:
    """For a time that one column spells out in every cell. It adds no zone that the text lacks."""
    name, *others = spec.columns
    if others or name not in source.schema.names or not is_text(source.schema.field(name).type):
        return {}
    reader = TimeReader(spec.model_copy(update={"timezone": None}), source.dialect)
    filled = 0
    for batch in source.batches([name]):
        filled += int(np.count_nonzero(reader.add(batch)))
        if matches(as_text(batch[name][:1000]), _NANOSECONDS).any():
            return {}
    if reader.format in UNITS or np.count_nonzero(reader.take().utc != NO_TIME) < filled:
        return {}

    def convert(cells: pa.Array) -> pa.Array:
        reader.add(pa.record_batch({name: cells}))
        times = reader.take()
        return pa.array(times.stamps(times.utc))

    return {name: Converter(convert)}


# Each of the next three gives the types that can hold some cells, or None if all are missing.


def _for_checked(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    values, invalid = parse_numbers(cells, dialect)
    if invalid.any():
        return set()
    if np.isnan(values).all():
        return None
    if fit_floats(values):
        return {"int", "float"} if are_whole(cells, values, dialect) else {"float"}
    text = bare(cells).drop_null()
    if matches(text, r"^-?\d{1,18}$").all():
        return {"int"}
    long_integers = text.filter(matches(text, r"^-?\d{16,}$")).to_pylist()
    return {"float"} if all(int(it) == float(it) for it in long_integers) else set()


def _for_ids(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    if not len(text := as_text(cells).drop_null()):
        return None
    return {"int"} if matches(text, r"^(0|-?[1-9]\d{0,14})$").all() else _if_bool(text)


def _for_others(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    if not len(text := bare(cells).drop_null()):
        return None
    if matches(text, _LOST_AS_NUMBER).any():
        return _if_bool(text)
    return _for_checked(text, dialect)


def _if_bool(text: pa.Array) -> set[str]:
    return {"bool"} if matches(text, "^(?i:true|false)$").all() else set()


def _to_bool(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pc.equal(pc.ascii_lower(bare(cells)), "true")


def _to_float(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pa.array(parse_numbers(cells, dialect)[0], from_pandas=True)


def _to_int(cells: pa.Array, dialect: Dialect) -> pa.Array:
    floats = _to_float(cells, dialect)
    return (floats if fit_floats(np.asarray(floats)) else bare(cells)).cast(pa.int64())


def _to_mixed(cells: pa.Array, dialect: Dialect) -> pa.Array:
    values, invalid = parse_numbers(cells, dialect)
    text = pc.binary_join_element_wise(TEXT_MARK, as_text(cells), "")
    return pc.if_else(
        invalid | (np.abs(values) >= 2**53), text, as_text(pa.array(values, from_pandas=True))
    )


_NARROWEST_FIRST = {"bool": _to_bool, "int": _to_int, "float": _to_float}
