"""Gives text columns real types, for frames and for destinations that have types."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..config.source import Time
from ..inference.measured import ID_SPELLING
from ..inference.names import names_id
from ..io.cells import as_text, bare, is_text, matches
from ..io.mixed import is_mixed, unmarked
from ..io.numbers import are_whole, parse_numbers
from ..io.snapshot import Dialect, Snapshot
from ..io.time_numbers import UNITS
from ..io.times import TimeReader
from ..model.arrays import Floats

Converter = Callable[[pa.Array], pa.Array]
_LOST_AS_NUMBER = rf"{ID_SPELLING}|^\+|[^-+.,\deE ]|[1-9][\d.,]{{19}}"


def converters(source: Snapshot, dataset: Dataset, columns: Iterable[str]) -> dict[str, Converter]:
    """A converter for each of these columns that is text only for want of types.

    Checked columns become numbers. Any other does only if no cell in the whole source is lost.
    """
    checked = {*(dataset.columns or []), *dataset.coordinates}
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
            is_settled = fitting.get(name) == ({"float"} if name in checked else set())
            if not is_settled and (kinds := test(batch[name], source.dialect)) is not None:
                fitting[name] = fitting.get(name, kinds) & kinds
    found: dict[str, Converter] = {}
    for name in names:
        kinds = fitting.get(name, {"float"} if name in checked else set())
        convert = next((to for kind, to in _NARROWEST_FIRST.items() if kind in kinds), None)
        as_it_is = partial(unmarked, source.schema.field(name))
        found[name] = partial(convert, dialect=source.dialect) if convert else as_it_is
    return found


def time_converter(source: Snapshot, spec: Time) -> dict[str, Converter]:
    """A converter for a time that one column spells out. It adds no zone that the text lacks."""
    name, *others = spec.columns
    if others or name not in source.schema.names or not is_text(source.schema.field(name).type):
        return {}
    reader = TimeReader(spec.model_copy(update={"timezone": None}), source.dialect)
    for batch in source.batches([name]):
        reader.add(batch, keep=np.zeros(len(batch), bool))

    def convert(cells: pa.Array) -> pa.Array:
        reader.add(pa.record_batch({name: cells}))
        times = reader.take()
        return pa.array(times.stamps(times.utc))

    return {} if reader.format in UNITS else {name: convert}


def converted(batch: pa.RecordBatch, convert: dict[str, Converter]) -> pa.RecordBatch:
    fields, columns = list(batch.schema), batch.columns
    for at, field in enumerate(fields):
        if field.name in convert and is_text(field.type):
            columns[at] = convert[field.name](columns[at])
            metadata = {k: v for k, v in (field.metadata or {}).items() if k != b"mixed"}
            fields[at] = pa.field(field.name, columns[at].type, metadata=metadata)
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields, batch.schema.metadata))


def fit_floats(values: Floats) -> bool:
    """Whether integers of this size keep all their digits as floats."""
    return not (np.abs(values) >= 2**53).any()


# Each of the next three gives the types that can hold some cells, or None if all are missing.


def _for_checked(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    values, _ = parse_numbers(cells, dialect)
    if np.isnan(values).all():
        return None
    is_exact = fit_floats(values) or matches(bare(cells).drop_null(), r"^-?\d{1,18}$").all()
    return {"int", "float"} if is_exact and are_whole(cells, values, dialect) else {"float"}


def _for_ids(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    if not len(text := as_text(cells).drop_null()):
        return None
    return {"int"} if matches(text, r"^(0|-?[1-9]\d{0,14})$").all() else set()


def _for_others(cells: pa.Array, dialect: Dialect) -> set[str] | None:
    if not len(text := bare(cells).drop_null()):
        return None
    if matches(text, "^(?i:true|false)$").all():
        return {"bool"}
    if matches(text, _LOST_AS_NUMBER).any() or parse_numbers(text, dialect)[1].any():
        return set()
    return _for_checked(text, dialect)


def _to_bool(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pc.equal(pc.ascii_lower(bare(cells)), "true")


def _to_float(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pa.array(parse_numbers(cells, dialect)[0], from_pandas=True)


def _to_int(cells: pa.Array, dialect: Dialect) -> pa.Array:
    floats = _to_float(cells, dialect)
    return (floats if fit_floats(np.asarray(floats)) else bare(cells)).cast(pa.int64())


_NARROWEST_FIRST = {"bool": _to_bool, "int": _to_int, "float": _to_float}
