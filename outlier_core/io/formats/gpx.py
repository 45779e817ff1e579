"""Reads GPX: a row for each point of its tracks, its routes and its waypoints."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import gpxpy
from gpxpy.gpx import GPX, GPXException

from ...config.source import Source
from ...model.wording import listed
from ..files import File, explaining
from ..mixed import to_column, to_table
from ..snapshot import Dialect, Envelope, NumberedSnapshot, Snapshot
from .text import as_utf8

_NUMBERS = (
    *("latitude", "longitude", "elevation", "magnetic_variation", "geoid_height", "satellites"),
    *("horizontal_dilution", "vertical_dilution", "position_dilution", "age_of_dgps_data"),
)
_TEXTS = (
    *("name", "comment", "description", "source", "link", "link_text", "link_type", "symbol"),
    *("type", "type_of_gpx_fix", "dgps_id"),
)
FIELDS: dict[str, Any] = {
    "time": datetime,
    **dict.fromkeys(_NUMBERS, int | float),
    **dict.fromkeys(_TEXTS, str),
}
"""What a point has in GPX 1.1, by the library's names, and each field's type."""
OLDER_FIELDS = ("speed", "course")
"""Only GPX 1.0 has these."""


class Run(NamedTuple):
    """A segment of a track, a route, or the waypoints."""

    track: str
    segment: int
    points: list[Any]


def read_gpx(file: File, source: Source, spool: Path) -> Snapshot:
    file, _ = as_utf8(file, source.encoding, spool)
    document, text = parsed(file)
    records = [
        {"track": run.track, "segment": run.segment} | cells_of(point)
        for run in runs_of(document)
        for point in run.points
    ]
    if not records:
        raise file.unreadable("holds no point.")
    names = {name: None for record in records for name in record}
    table = to_table([to_column(name, [record.get(name) for record in records]) for name in names])
    envelope = Envelope(file, records=range(len(records)))
    dialect = Dialect("gpx", ".gpx", envelope=envelope)
    snapshot = NumberedSnapshot(table, dialect, "point", range(1, len(records) + 1))
    if lost := _values_in(text) - _values_in(document.to_xml(prettyprint=False)):
        which = listed([f"<{tag}> ({count:,})" for tag, count in lost.items()])
        snapshot.warnings = [f"In {file.name}, these are not valid GPX, and are left out: {which}."]
    return snapshot


def parsed(file: File) -> tuple[GPX, str]:
    # The file is in UTF-8 by now, whatever it declares.
    text = re.sub(r"^\s*<\?xml[^>]*>", "", file.path.read_text(encoding="utf-8"))
    with explaining(f"{file.name} is cut short or not valid GPX", GPXException, ValueError):
        return gpxpy.parse(text), text


def runs_of(document: GPX) -> Iterator[Run]:
    names = Counter(track.name for track in document.tracks)
    for number, track in enumerate(document.tracks, 1):
        name = (
            track.name
            if track.name and names[track.name] == 1
            else f"{track.name or 'track'} {number}"
        )
        yield from (Run(name, at, part.points) for at, part in enumerate(track.segments, 1))
    for number, route in enumerate(document.routes, 1):
        yield Run(f"route {number}", 1, route.points)
    yield Run("waypoints", 1, document.waypoints)


def cells_of(point: Any) -> dict[str, Any]:
    cells = {name: getattr(point, name, None) for name in (*FIELDS, *OLDER_FIELDS)}
    cells |= {name: element.text.strip() for name, element in extensions_of(point).items()}
    if isinstance(time := cells["time"], datetime):  # GPX times are in UTC, even unmarked
        cells["time"] = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return {name: cell for name, cell in cells.items() if cell is not None}


def extensions_of(point: Any) -> dict[str, Any]:
    """The elements that hold a device's own values, such as `hr`, by the names of their columns."""
    found: dict[str, Any] = {}
    for element in (inner for outer in point.extensions for inner in outer.iter()):
        if _has_text(element):
            name = _local_name(element)
            while name in found or name in (*FIELDS, "track", "segment"):
                name += "_2"
            found[name] = element
    return found


def _values_in(xml: str) -> Counter[str]:
    """The library skips elements that it does not know, and times that it cannot read."""
    return Counter(map(_local_name, filter(_has_text, ElementTree.fromstring(xml).iter())))


def _has_text(element: Any) -> bool:
    return bool(element.text and element.text.strip())


def _local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
