"""Gives text columns real types, for frames and for destinations that have types."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from ..config.dataset import Dataset
from ..config.source import Time
from ..roles.measured import ID_SPELLING
from ..roles.names import names_id
from .cells import as_text, bare, is_text, matches
from .mixed import is_mixed, unmarked
from .numbers import are_whole, parse_numbers
from .snapshot import Dialect, Snapshot
from .time_numbers import UNITS
from .times import TimeReader

Converter = Callable[[pa.Array], pa.Array]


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
    ids = {*dataset.key, *dataset.group_by, *filter(names_id, names)} - checked
    fitting = {n: ["int", "float"] if n in checked else ["bool", "int", "float"] for n in names}
    filled = set(checked)
    for batch in source.batches(names) if names else ():
        for name in names:
            role = "checked" if name in checked else "id" if name in ids else "other"
            if len(fitting[name]) > (role == "checked"):  # floats hold any checked column
                kinds = _fitting(as_text(batch[name]), role, source.dialect)
                fitting[name] = [kind for kind in fitting[name] if kind in kinds]
                filled |= {name} if len(kinds) < 3 else set()
    convert = {"bool": _to_bool, "int": _to_int, "float": _to_float}
    return {
        name: partial(convert[kinds[0]], dialect=source.dialect)
        if kinds and name in filled
        else partial(unmarked, source.schema.field(name))
        for name, kinds in fitting.items()
    }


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


def _fitting(cells: pa.Array, role: str, dialect: Dialect) -> set[str]:
    """The types that can hold these cells. All three if they are all missing."""
    text = cells.drop_null() if role == "id" else bare(cells).drop_null()
    if not len(text):
        return {"bool", "int", "float"}
    if role == "id":
        return {"int"} if matches(text, r"^(0|-?[1-9]\d{0,14})$").all() else set()
    if role != "checked" and matches(text[:1], "^[^-.,\\d]")[0]:
        return {"bool"} if matches(text, "^(?i:true|false)$").all() else set()
    values, invalid = parse_numbers(text, dialect)
    if role != "checked" and (
        invalid.any() or matches(text, rf"{ID_SPELLING}|^\+|[^-+.,\deE ]").any()
    ):
        return set()
    is_exact = fit_floats(values) or matches(text, r"^-?\d{1,18}$").all()
    return {"int", "float"} if is_exact and are_whole(text, values, dialect) else {"float"}


def _to_bool(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pc.equal(pc.ascii_lower(bare(cells)), "true")


def _to_float(cells: pa.Array, dialect: Dialect) -> pa.Array:
    return pa.array(parse_numbers(cells, dialect)[0], from_pandas=True)


def _to_int(cells: pa.Array, dialect: Dialect) -> pa.Array:
    floats = _to_float(cells, dialect)
    return (floats if fit_floats(np.asarray(floats)) else bare(cells)).cast(pa.int64())
