"""Writes GPX 1.1: the source's own document with the changed points, or else new tracks."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, groupby
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment

from ...model.errors import OutlierError
from ..cells import spelled
from ..mixed import to_values
from ..snapshot import Dialect
from .gpx import FIELDS, OLDER_FIELDS, cells_of, extensions_of, parsed, runs_of

_NAMESPACE = "urn:outlier-core:columns"
_Row = dict[str, Any]


def write_gpx(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    rows, envelope = _rows(batches, dialect), dialect.envelope
    document = parsed(envelope.document)[0] if envelope.records else GPX()
    if envelope.records:
        kept, start = set(envelope.records), 0
        for run in runs_of(document):
            stays = [start + at in kept for at in range(len(run.points))]
            run.points[:], start = compress(run.points, stays), start + len(stays)
            for point, row in zip(run.points, rows, strict=False):
                _set(point, row)
    else:
        document.tracks = list(_tracks(rows))
    document.nsmap["columns"] = _NAMESPACE
    if document.version == "1.0":
        document.schema_locations = []
    stream.write(document.to_xml("1.1").encode())


def _rows(batches: Iterable[pa.RecordBatch], dialect: Dialect) -> Iterator[_Row]:
    axes = dict(zip(dialect.point or (), ("longitude", "latitude"), strict=False))
    for batch in batches:
        names = [axes.get(name, name) for name in batch.schema.names]
        moments = [f.name for f in batch.schema if pa.types.is_timestamp(f.type)]
        if moments and "time" not in names:
            names[names.index(moments[0])] = "time"
        columns = [to_values(field, batch[field.name], ".") for field in batch.schema]
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _tracks(rows: Iterator[_Row]) -> Iterator[GPXTrack]:
    for name, own in groupby(rows, lambda row: row.get("track")):
        track = GPXTrack(spelled(name))
        for _, part in groupby(own, lambda row: row.get("segment")):
            track.segments.append(GPXTrackSegment([_set(GPXTrackPoint(), row) for row in part]))
        yield track


def _set(point: Any, row: _Row) -> Any:
    """Columns that GPX has no field for become extensions."""
    if not all(isinstance(row.get(axis), int | float) for axis in ("latitude", "longitude")):
        raise OutlierError(
            "Every point in GPX needs a position. Name its columns under geo, and drop or "
            "interpolate the points that have none; or write CSV."
        )
    old, extensions = cells_of(point), extensions_of(point)
    for name, cell in row.items():
        if name in ("track", "segment") or (cell == old.get(name) and name not in OLDER_FIELDS):
            continue
        if name in extensions:
            extensions[name].text = _text(cell)
        elif name in FIELDS and isinstance(cell, FIELDS[name] | None):
            setattr(point, name, cell)
        elif cell is not None:
            tag = re.sub(r"^(?=[\d.-])|[^\w.-]", "_", name)
            point.extensions.append(element := ElementTree.Element(f"{{{_NAMESPACE}}}{tag}"))
            element.text = _text(cell)
    return point


def _text(cell: Any) -> str | None:
    return str(cell).lower() if isinstance(cell, bool) else spelled(cell)
