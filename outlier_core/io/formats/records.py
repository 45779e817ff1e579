"""Reads JSON, JSON Lines and GeoJSON. Nested objects give columns such as `wind.speed`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...config.source import Format, Source
from ...model import limits
from ..exact_json import decoder
from ..files import File
from ..mixed import to_column, to_table
from ..snapshot import Dialect, Envelope, NumberedSnapshot, Snapshot
from .layout import named_fields
from .text import as_utf8

KeyPath = tuple[str | int, ...]
_Found = tuple[tuple[str, ...], Any, list[Any]]
AXES = ("longitude", "latitude", "elevation")
INDEX = "index"
_ABSENT = object()


def read_records(file: File, source: Source, spool: Path, kind: Format) -> Snapshot:
    file, _ = as_utf8(file, source.encoding, spool)
    documents, lines = _documents(file)
    envelope, records, noun = Envelope(), documents, "line"
    if len(documents) > 1 or (kind == "jsonl" and isinstance(documents[0], dict)):
        kind = "jsonl"
    else:
        found = max(_tables(documents[0], ()), key=_likelihood, default=None)
        if found is None:
            raise file.unreadable("holds no list of records, and no columns of equal length.")
        keys, shape, records = found
        envelope = Envelope(replaced(documents[0], keys, None), keys, shape)
        kind = "geojson" if keys == ("features",) and "type" in documents[0] else "json"
        noun, lines = "feature" if kind == "geojson" else "record", range(1, len(records) + 1)
    for record, line in zip(records, lines, strict=True):
        if not isinstance(record, dict):
            raise file.unreadable(f"has something other than an object in {noun} {line}.")

    columns = list(_columns(records, (), file))
    if kind == "geojson":
        columns = _feature_columns(columns, file)
    decimal = source.file_decimal or "."
    typed = []
    named = named_fields([_name(path, kind) for path, _ in columns])
    for (path, values), name in zip(columns, named, strict=True):
        field, cells = to_column(name.name, [None if v is _ABSENT else v for v in values], decimal)
        place = {b"path": json.dumps(path)}
        typed.append((field.with_metadata((field.metadata or {}) | place), cells))
    envelope = replace(envelope, records=records)
    dialect = Dialect(kind, f".{kind}", decimal=decimal, envelope=envelope)
    return NumberedSnapshot(to_table(typed), dialect, noun, lines)


def place_of(field: pa.Field) -> KeyPath | None:
    """Where a column was in its records."""
    return tuple(json.loads((field.metadata or {}).get(b"path", "[]"))) or None


def replaced(document: Any, path: Sequence[str], value: Any) -> Any:
    """A copy of the document with another value at this path."""
    return document | {path[0]: replaced(document[path[0]], path[1:], value)} if path else value


def _documents(file: File) -> tuple[list[Any], Sequence[int]]:
    """Every JSON value in the file, and the line that each starts in."""
    text = file.path.read_text(encoding="utf-8")
    skip = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    documents, lines, line, start, end = [], [], 1, 0, 0
    try:
        while (following := skip(text, end).end()) < len(text):
            line, start = line + text.count("\n", start, following), following
            document, end = decoder.raw_decode(text, start)
            documents.append(document)
            lines.append(line)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise file.unreadable(f"is cut short or not valid JSON in {where}: {error.msg}.") from None
    except RecursionError:
        raise _too_deep(file) from None
    return documents, lines


def _tables(node: Any, path: tuple[str, ...]) -> Iterator[_Found]:
    """The tables in a document: each one's path, shape and records."""
    if isinstance(node, list):
        if not node or any(isinstance(item, dict) for item in node[:10]):
            yield path, "records", node
    elif isinstance(node, dict) and node and len(path) < 4:
        for key, child in node.items():
            yield from _tables(child, (*path, key))
        first = next(iter(columns := node.values()))
        if isinstance(first, list | dict) and all(
            type(column) is type(first) and len(column) == len(first) for column in columns
        ):
            if isinstance(first, list):
                yield (
                    path,
                    "lists",
                    [dict(zip(node, row, strict=True)) for row in zip(*columns, strict=True)],
                )
            elif all(column.keys() == first.keys() for column in columns) and all(
                k[:1].isdigit() for k in first
            ):
                # What pandas writes by default.
                yield (
                    path,
                    "indexed",
                    [{INDEX: at} | {k: node[k][at] for k in node} for at in first],
                )


def _likelihood(table: _Found) -> tuple[bool, int]:
    path, _, records = table
    return bool(set(path[-1:]) & {"features", "data", "records", "rows", "results"}), len(records)


def _columns(records: list[Any], path: KeyPath, file: File) -> Iterator[tuple[KeyPath, list[Any]]]:
    if len(path) > limits.JSON_DEPTH:
        raise _too_deep(file)
    keys = {key: None for record in records for key in record}
    if len(keys) > limits.COLUMNS:
        raise file.unreadable(f"has more than {limits.COLUMNS:,} keys, which is the limit.")
    if len(keys) * len(records) > max(limits.SHEET_CELLS, 20 * sum(map(len, records))):
        raise file.unreadable("has records that share too few keys to make a table.")
    for key in keys:
        values = [record.get(key, _ABSENT) for record in records]
        objects = [value for value in values if value is not _ABSENT and value is not None]
        if any(objects) and all(type(value) is dict for value in objects):
            nested = [value if type(value) is dict else {} for value in values]
            yield from _columns(nested, (*path, key), file)
        else:
            yield (*path, key), values


def _feature_columns(
    columns: list[tuple[KeyPath, list[Any]]], file: File
) -> list[tuple[KeyPath, list[Any]]]:
    """The properties, then one column an axis. What every feature repeats is left to the writer."""
    found = dict(columns)
    if others := set(found.pop(("geometry", "type"), ())) - {"Point", _ABSENT}:
        raise file.unreadable(f"has a {others.pop()}. Only points can be checked.")
    points = [p if isinstance(p, list) else [] for p in found.pop(("geometry", "coordinates"), ())]
    for axis in range(max(map(len, points), default=0)):
        found["geometry", "coordinates", axis] = [
            p[axis] if axis < len(p) else _ABSENT for p in points
        ]
    frame = (("type",), ("properties",), ("geometry",))
    return [(path, values) for path, values in found.items() if path not in frame]


def _name(path: KeyPath, kind: Format) -> str:
    if isinstance(axis := path[-1], int):
        return AXES[axis] if axis < len(AXES) else f"coordinate_{axis + 1}"
    inner = path[1:] if kind == "geojson" and path[0] == "properties" else path
    return ".".join(map(str, inner))


def _too_deep(file: File) -> Exception:
    return file.unreadable(f"is nested more than {limits.JSON_DEPTH} deep, which is the limit.")
