"""Chooses how a file is written, and writes it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import IO

import pyarrow as pa

from ..config.source import Format
from ..model.errors import ConfigError, Problem
from .files import FORMATS, extensions, require
from .packing import packed
from .snapshot import Dialect, Envelope

_WRITABLE = sorted(FORMATS.keys() - {".xls", ".xlsb", ".xlsm", ".ods"})
_PLAIN_JSON = {"json", "jsonl"}


def dialect_for(name: str, wish: Format | None, source: Dialect) -> Dialect:
    """How to write a file of this name: like the source, as far as the name allows."""
    own, packing = extensions(name)
    is_same = own == extensions(f"file{source.extension}")[0] or (packing and not own)
    kind = wish or (source.format if is_same else FORMATS[own] if own in _WRITABLE else None)
    if kind is None:
        raise _refusal(f"The extension of {name} names no format. Use {', '.join(_WRITABLE)}.")
    if packing and kind in ("parquet", "excel"):
        raise _refusal(f"{kind} files are compressed already. Leave out {packing}.")
    require(kind)
    dialect = replace(source, format=kind, extension=own + packing)
    if kind != source.format:
        records = source.envelope.records if {kind, source.format} == _PLAIN_JSON else ()
        dialect = replace(dialect, delimiter=",", envelope=Envelope(records=records))
    if (kind == "csv") != (source.format == "csv"):
        dialect = replace(dialect, decimal=".")
    if not is_same and (own in (".tsv", ".tab") or (own == ".csv" and dialect.delimiter != ";")):
        dialect = replace(dialect, delimiter="," if own == ".csv" else "\t")
    return dialect


def write_file(
    batches: Iterable[pa.RecordBatch], raw: IO[bytes], name: str, dialect: Dialect
) -> None:
    if dialect.format == "csv":
        from .formats.delimited_writer import write_delimited as write
    elif dialect.format == "parquet":
        from .formats.parquet import write_parquet as write
    elif dialect.format == "excel":
        from .formats.excel_writer import write_excel as write
    elif dialect.format == "gpx":
        from .formats.gpx_writer import write_gpx as write
    elif dialect.format == "netcdf":
        from .formats.netcdf_writer import write_netcdf as write
    else:
        from .formats.records_writer import write_records as write

    with packed(raw, name) as stream:
        write(batches, stream, dialect)


def _refusal(message: str) -> ConfigError:
    return ConfigError(Problem(("destination",), message))
