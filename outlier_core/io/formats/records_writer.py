"""Writes JSON, JSON Lines and GeoJSON, in the shape that the source had."""

import json
import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import IO, Any
from uuid import uuid4

import pyarrow as pa

from ...config.dataset import Geo
from ...model.errors import ConfigError, Problem
from ..mixed import to_values
from ..snapshot import Dialect, Envelope
from .records import INDEX, KeyPath, place_of, replaced

_COLLECTION = Envelope({"type": "FeatureCollection", "features": None}, ("features",))
_POINT = ("geometry", "coordinates")


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):  # as text only where a float would lose digits
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_dumps = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def write_records(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    records = (record for batch in batches for record in _records(batch, dialect))
    if dialect.format == "jsonl":
        stream.writelines(f"{_dumps(record)}\n".encode() for record in records)
        return
    envelope = dialect.envelope
    if dialect.format == "geojson":
        records = (_feature(record) for record in records)
        envelope = envelope if envelope.path else _COLLECTION
    gap = uuid4().hex
    before, after = _dumps(replaced(envelope.document, envelope.path, gap)).split(f'"{gap}"')
    stream.write(before.encode())
    if envelope.shape == "records":
        stream.write(b"[")
        stream.writelines(f"{',' * (at > 0)}\n{_dumps(r)}".encode() for at, r in enumerate(records))
        stream.write(b"\n]")
    else:
        stream.write(_dumps(_by_column(list(records), envelope)).encode())
    stream.write(f"{after}\n".encode())


def placed(batch: pa.RecordBatch, dialect: Dialect, points: list[Geo]) -> pa.RecordBatch:
    """Gives columns their places where features become plain records, or the reverse."""
    has_point = any(place_of(field)[0] == (*_POINT, 0) for field in batch.schema)
    is_geojson = dialect.format == "geojson"
    if has_point == is_geojson or not len(batch):
        return batch
    if is_geojson and not points:
        if dialect.envelope.path:  # resampling has left features without their places
            return batch
        raise ConfigError(Problem(("geo",), "GeoJSON needs points. Name their columns under geo."))
    paths = {name: [*_POINT, at] for at, name in enumerate(points[0].columns)} if is_geojson else {}
    fields = [
        field.with_metadata(
            (field.metadata or {}) | {b"path": json.dumps(paths.get(field.name, []))}
        )
        for field in batch.schema
    ]
    return pa.RecordBatch.from_arrays(batch.columns, schema=pa.schema(fields))


def _records(batch: pa.RecordBatch, dialect: Dialect) -> Iterator[dict[Any, Any]]:
    places: list[tuple[KeyPath, bool]] = []
    columns = []
    for field, cells in zip(batch.schema, batch.columns, strict=True):
        path, is_sparse = place_of(field)
        default = ("properties", field.name) if dialect.format == "geojson" else (field.name,)
        places.append((path or default, is_sparse))
        values = to_values(field, cells, dialect.decimal)
        columns.append([None if type(v) is float and not math.isfinite(v) else v for v in values])
    for row in zip(*columns, strict=True):
        record: dict[Any, Any] = {}
        for (path, is_sparse), value in zip(places, row, strict=True):
            if value is not None or not is_sparse:
                node = record
                for key in path[:-1]:
                    node = node.setdefault(key, {})
                node[path[-1]] = value
        yield record


def _feature(record: dict[Any, Any]) -> dict[str, Any]:
    geometry = record.pop("geometry", {})
    axes = geometry.pop("coordinates", {})
    point = {"type": "Point", "coordinates": [axes[a] for a in sorted(axes) if axes[a] is not None]}
    is_placed = axes.get(0) is not None and axes.get(1) is not None
    return {
        "type": "Feature",
        "properties": {},
        **record,
        "geometry": point | geometry if is_placed else None,
    }


def _by_column(records: list[dict[str, Any]], envelope: Envelope) -> dict[str, Any]:
    names = {name: None for record in records for name in record}
    if envelope.shape == "lists":
        return {name: [record.get(name) for record in records] for name in names}
    index = [record.get(INDEX, at) for at, record in enumerate(records)]
    return {
        name: {at: record.get(name) for at, record in zip(index, records, strict=True)}
        for name in names
        if name != INDEX
    }
