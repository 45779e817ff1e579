"""Writes JSON, JSON Lines and GeoJSON, in the shape that the source had."""

from collections.abc import Iterable, Iterator
from typing import IO, Any
from uuid import uuid4

import pyarrow as pa

from ...model.errors import ConfigError, Problem
from ..exact_json import dumps
from ..mixed import to_values
from ..snapshot import Dialect, Envelope
from .records import INDEX, KeyPath, place_of, replaced

_COLLECTION = Envelope({"type": "FeatureCollection", "features": None}, ("features",))
_POINT = ("geometry", "coordinates")


def write_records(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    originals = iter(dialect.envelope.records)
    records: Iterator[Any] = (
        record for batch in batches for record in _records(batch, dialect, originals)
    )
    if dialect.format == "jsonl":
        stream.writelines(f"{dumps(record)}\n".encode() for record in records)
        return
    envelope = dialect.envelope
    if dialect.format == "geojson":
        records = map(_feature, records)
        envelope = envelope if envelope.path else _COLLECTION
    gap = uuid4().hex
    before, after = dumps(replaced(envelope.document, envelope.path, gap)).split(f'"{gap}"')
    stream.write(before.encode())
    if envelope.shape == "records":
        stream.write(b"[")
        stream.writelines(f"{',' * (at > 0)}\n{dumps(r)}".encode() for at, r in enumerate(records))
        stream.write(b"\n]")
    else:
        stream.write(dumps(_by_column(list(records), envelope)).encode())
    stream.write(f"{after}\n".encode())


def _paths(schema: pa.Schema, dialect: Dialect) -> list[KeyPath]:
    """Each column's place in a record. Features may become plain records, or the reverse."""
    own = list(map(place_of, schema))
    is_geojson, has_point = dialect.format == "geojson", (*_POINT, 0) in own
    if has_point != is_geojson and (dialect.point or not is_geojson):
        axes = {name: (*_POINT, at) for at, name in enumerate(dialect.point or ())}
        own = [axes.get(name) if is_geojson else None for name in schema.names]
    elif is_geojson and not (has_point or dialect.envelope.path):
        raise ConfigError(Problem(("geo",), "GeoJSON needs points. Name their columns under geo."))
    inside = ("properties",) if is_geojson else ()
    return [path or (*inside, name) for path, name in zip(own, schema.names, strict=True)]


def _records(batch: pa.RecordBatch, dialect: Dialect, originals: Iterator[Any]) -> Iterator[Any]:
    """Each row's original record, if it has one, with the cells that differ from it."""
    if not len(batch):
        return
    paths = _paths(batch.schema, dialect)
    is_new = [place_of(field) is None for field in batch.schema]
    columns = [to_values(f, batch[f.name], dialect.decimal) for f in batch.schema]
    for row in zip(*columns, strict=True):
        record = original = next(originals, None)
        for path, value, is_added in zip(paths, row, is_new, strict=True):
            if original is None or is_added or not _is_same(_at(original, path), value):
                record = _with(record, path, value)
        yield record


def _at(node: Any, path: KeyPath) -> Any:
    for key in path:
        if isinstance(node, list) and isinstance(key, int):
            node = dict(enumerate(node))
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _with(node: Any, path: KeyPath, value: Any) -> Any:
    """A copy with the value at this path. Coordinates become a mapping from axis to value."""
    key, *rest = path
    copy = dict(enumerate(node) if isinstance(node, list) else node or {})
    copy[key] = _with(copy.get(key), tuple(rest), value) if rest else value
    return copy


def _is_same(old: Any, new: Any) -> bool:
    return bool(old == new or (old != old and (new is None or new != new)))


def _feature(record: dict[str, Any]) -> dict[str, Any]:
    geometry = record.get("geometry")
    if geometry and isinstance(axes := geometry.get("coordinates"), dict):
        point = [axes[axis] for axis in sorted(axes) if axes[axis] is not None]
        is_placed = axes.get(0) is not None and axes.get(1) is not None
        geometry = {"type": "Point", **geometry, "coordinates": point} if is_placed else None
    return {"type": "Feature", "properties": {}, **record, "geometry": geometry}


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
