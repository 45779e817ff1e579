"""Fits cleaned batches to a destination's format, and writes them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import pyarrow as pa

from ..config.dataset import Dataset
from ..config.source import Format
from ..model.errors import ConfigError, Problem
from ..stages.retype import converted, converters, time_converter
from .files import FORMATS, extensions
from .packing import packed
from .snapshot import Dialect, Envelope, Snapshot

_WRITABLE = sorted(FORMATS.keys() - {".xls", ".xlsb", ".xlsm", ".ods"})
_JSON = ("json", "jsonl", "geojson")


def dialect_for(name: str, wish: Format | None, source: Dialect) -> Dialect:
    """How to write a file of this name: like the source, as far as the name allows."""
    own, packing = extensions(name)
    is_same = own == extensions(f"file{source.extension}")[0] or (packing and not own)
    kind = wish or (source.format if is_same else FORMATS[own] if own in _WRITABLE else None)
    if kind is None:
        raise _refusal(f"The extension of {name} names no format. Use {', '.join(_WRITABLE)}.")
    if packing and kind in ("parquet", "excel"):
        raise _refusal(f"{kind} files are compressed already. Leave out {packing}.")
    dialect = replace(source, format=kind, extension=own + packing)
    if kind != source.format:
        dialect = replace(dialect, delimiter=",", envelope=Envelope())
    if kind == "csv" != source.format:
        dialect = replace(dialect, decimal=".")
    if not is_same and (own in (".tsv", ".tab") or (own == ".csv" and dialect.delimiter != ";")):
        dialect = replace(dialect, delimiter="," if own == ".csv" else "\t")
    return dialect


def typed(
    batches: Iterable[pa.RecordBatch], source: Snapshot, dataset: Dataset, kind: Format | None
) -> Iterator[pa.RecordBatch]:
    """The batches with the types that this format should have. None stands for a database."""
    holds_mixed = kind in ("excel", *_JSON)
    convert = {}
    if kind != "csv" and (source.dialect.format == "csv" or not holds_mixed):
        is_typed = source.dialect.format == "parquet"
        roles = dataset.model_copy(update={"columns": [], "geo": []}) if is_typed else dataset
        convert = converters(source, roles, source.schema.names)
        if dataset.time and not is_typed and kind not in _JSON:
            convert |= time_converter(source, dataset.time)
    return (converted(batch, convert) if convert else batch for batch in batches)


def write_file(
    batches: Iterable[pa.RecordBatch],
    raw: IO[bytes],
    name: str,
    dialect: Dialect,
    source: Snapshot,
    dataset: Dataset,
) -> None:
    batches = typed(batches, source, dataset, dialect.format)
    if dialect.format == "csv":
        from .formats.delimited_writer import write_delimited as write
    elif dialect.format == "parquet":
        from .formats.parquet import write_parquet as write
    elif dialect.format == "excel":
        from .formats.excel_writer import write_excel as write
    else:
        from .formats.records_writer import placed
        from .formats.records_writer import write_records as write

        batches = (placed(batch, dialect, dataset.geo) for batch in batches)
    with packed(raw, name) as stream:
        write(batches, stream, dialect)


def _refusal(message: str) -> ConfigError:
    return ConfigError(Problem(("destination",), message))
