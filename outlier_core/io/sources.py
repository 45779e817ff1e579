"""Opens any source as a snapshot."""

import csv
import hashlib
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import and_
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from ..config.source import Format, Source
from ..model import limits
from ..model.deadline import within_deadline
from ..model.errors import OutlierError, TransientError
from ..model.window import Window
from ..model.wording import listed
from .files import FORMATS, File, explaining, extensions, local_files, local_path, require
from .formats.text import wrong_encoding
from .joined import JoinedSnapshot
from .network import download
from .number_styles import with_number_styles
from .packing import DAMAGE, unpack
from .snapshot import Snapshot

T = TypeVar("T")
RETRY_SECONDS: list[float] = [1, 3, 9]
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    **dict.fromkeys((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"), "netcdf"),
}


def open_source(source: Source, spool: Path, window: Window | None = None) -> Snapshot:
    """`spool` must outlive the snapshot. Rows before a `window` may be left unread."""
    spool = Path(mkdtemp(dir=spool))
    skipped: list[str] = []
    if source.database:
        from .databases import database_at
        from .formats.parquet import ParquetSnapshot

        database = database_at(source.database)
        query = str(source.query)
        files = database.spool(database.narrowed(query, window) if window else query, spool)
        snapshot: Snapshot = ParquetSnapshot(files, name_files=False)
        local = [database.file] if database.file else []
    else:
        path = local_path(str(source.path))
        files = (
            local_files(path, skipped)
            if path
            else download(str(source.path), spool, skipped, window)
        )
        files = [it for it in files if not (window and window.skips(it.name))] or files[-1:]
        with explaining(f"Cannot read {path or 'the download'}"):
            snapshot = _read_files(files, source, spool, skipped)
        local = [file.path for file in files] if path else []

    snapshot = snapshot.narrowed(window) if window else snapshot
    if len(snapshot.schema) > limits.COLUMNS:
        raise OutlierError(
            f"The source has {len(snapshot.schema):,} columns. The limit is {limits.COLUMNS:,}."
        )
    if len(set(snapshot.schema.names)) < len(snapshot.schema):
        raise OutlierError("The source has two columns of the same name.")
    if snapshot.dialect.format == "csv":
        snapshot.dialect = with_number_styles(snapshot.dialect, snapshot.batches(), source)
        if snapshot.dialect.decimal == ",":
            snapshot.notes = [*snapshot.notes, "Numbers have decimal commas."]
    if skipped:
        warning = f"Files in the source that were not read: {listed(skipped)}."
        snapshot.warnings = [*snapshot.warnings, warning]
    snapshot.files, snapshot.fingerprint = files, _fingerprint(files)
    snapshot.mode = _mode(local)
    return snapshot


def with_retries(opening: Callable[[], T]) -> T:
    """Tries again after a lost connection, a time-out or a busy server."""
    for seconds in RETRY_SECONDS:
        with suppress(TransientError):
            return opening()
        time.sleep(within_deadline(seconds))
    return opening()


def _mode(paths: list[Path]) -> int:
    """Withholds all permissions from the group, or from others, if they cannot read every file."""
    shared = reduce(and_, (path.stat().st_mode for path in paths), 0o777)
    return 0o700 | (0o070 if shared & stat.S_IRGRP else 0) | (0o007 if shared & stat.S_IROTH else 0)


def _read_files(packed: list[File], source: Source, spool: Path, skipped: list[str]) -> Snapshot:
    files = [plain for file in packed for plain in unpack(file, spool, skipped)]
    if filled := [file for file in files if file.start()]:  # a logger's newest file may be empty
        skipped += [f"{file.name} (empty)" for file in files if not file.start()]
        files = filled
    formats = [source.format or _format_of(file) for file in files]
    for file, kind in zip(files, formats, strict=True):
        if kind != formats[0]:
            raise file.unreadable(f"is {kind}, but {files[0].name} is {formats[0]}.")
    snapshot: Snapshot
    if formats[0] == "parquet":
        from .formats.parquet import ParquetSnapshot

        return ParquetSnapshot(files, name_files=len(files) > 1)
    parts = [(file.name, _read_file(file, formats[0], source, spool)) for file in files]
    snapshot = JoinedSnapshot(parts) if len(parts) > 1 else parts[0][1]
    own = extensions(files[0].name)[0]
    if formats[0] != "excel" and FORMATS.get(own) not in ("parquet", "excel"):
        # A logger's own extension stays, but not that of a web address, such as .php.
        is_fitting = own in FORMATS or (own[1:].isalpha() and packed[0].stamp)
        extension = (own if is_fitting else snapshot.dialect.extension) + extensions(
            packed[0].name
        )[1]
        snapshot.dialect = replace(snapshot.dialect, extension=extension)
    return snapshot


def _read_file(file: File, kind: Format, source: Source, spool: Path) -> Snapshot:
    if not file.start():
        raise file.unreadable("is empty.")
    require(kind)
    with explaining(f"{file.name} is damaged", csv.Error, UnicodeEncodeError, *DAMAGE):
        try:
            if kind == "csv":
                from .formats.delimited import read_delimited

                return read_delimited(file, source, spool)
            if kind == "excel":
                from .formats.excel import read_excel

                return read_excel(file, source)
            if kind == "gpx":
                from .formats.gpx import read_gpx

                return read_gpx(file, source, spool)
            if kind == "netcdf":
                from .formats.netcdf import read_netcdf

                return read_netcdf(file)
            from .formats.records import read_records

            return read_records(file, source, spool, kind)
        except UnicodeError as error:
            raise wrong_encoding(file, error) from None


def _format_of(file: File) -> Format:
    """By its first bytes if they are telling, else by its extension."""
    start, extension = file.start(), extensions(file.name)[0]
    if signed := _SIGNATURES.get(start[:4]):
        return signed
    is_json = b"".join(start.split()).startswith((b'{"', b"[{"))
    if extension in ("", ".txt", ".dat") or extension not in FORMATS:
        return "json" if is_json else "gpx" if b"<gpx" in start else "csv"
    return FORMATS[extension]


def _fingerprint(files: list[File]) -> str:
    """From the content of our own copies, and from the size and time of files that may be huge."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(repr((file.name, file.stamp)).encode())
        if file.stamp is None:
            with file.path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]
