"""Opens any source as a snapshot."""

import csv
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from ..config.source import Format, Source
from ..model import limits
from ..model.errors import OutlierError
from .files import FORMATS, File, explaining, extensions, local_files, local_path
from .formats.text import wrong_encoding
from .joined import JoinedSnapshot
from .network import download
from .numbers import find_decimal
from .packing import DAMAGE, unpack
from .snapshot import Snapshot

_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
}


@contextmanager
def temporary_spool() -> Iterator[Path]:
    """A scratch folder for `open_source`, where no run's own folder serves."""
    with TemporaryDirectory(prefix="outliers-") as folder:
        yield Path(folder)


def open_source(source: Source, spool: Path) -> Snapshot:
    """`spool` is a scratch folder that must outlive the snapshot."""
    spool = Path(mkdtemp(dir=spool))
    if source.database:
        from .database import spool_query
        from .formats.parquet import ParquetSnapshot

        files = spool_query(source.database, str(source.query), spool)
        snapshot: Snapshot = ParquetSnapshot(files, name_files=False)
    else:
        path = local_path(str(source.path))
        files = local_files(path) if path else download(str(source.path), spool)
        with explaining(f"Cannot read {path or 'the download'}"):
            snapshot = _read_files(files, source, spool)
    if len(snapshot.schema) > limits.COLUMNS:
        raise OutlierError(
            f"The source has {len(snapshot.schema):,} columns. The limit is {limits.COLUMNS:,}."
        )
    if len(set(snapshot.schema.names)) < len(snapshot.schema):
        raise OutlierError("The source has two columns of the same name.")
    if snapshot.dialect.format == "csv":
        decimal = source.decimal or find_decimal(snapshot.batches(), snapshot.dialect.delimiter)
        snapshot.dialect = replace(snapshot.dialect, decimal=decimal)
        if decimal == ",":
            snapshot.notes = [*snapshot.notes, "Numbers have decimal commas."]
    snapshot.files, snapshot.fingerprint = files, _fingerprint(files)
    return snapshot


def _read_files(packed: list[File], source: Source, spool: Path) -> Snapshot:
    files = [plain for file in packed for plain in unpack(file, spool)]
    formats = [source.format or _format_of(file) for file in files]
    for file, kind in zip(files, formats, strict=True):
        if kind != formats[0]:
            raise file.unreadable(f"is {kind}, but {files[0].name} is {formats[0]}.")
    snapshot: Snapshot
    if formats[0] == "parquet":
        from .formats.parquet import ParquetSnapshot

        return ParquetSnapshot(files, name_files=len(files) > 1)
    # A logger's newest file may still be empty.
    files = [file for file in files if file.path.stat().st_size] or files[:1]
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
    with explaining(f"{file.name} is damaged", csv.Error, UnicodeEncodeError, *DAMAGE):
        try:
            if kind == "csv":
                from .formats.delimited import read_delimited

                return read_delimited(file, source, spool)
            if kind == "excel":
                from .formats.excel import read_excel

                return read_excel(file, source)
            from .formats.records import read_records

            return read_records(file, source, spool, kind)
        except UnicodeError:
            raise wrong_encoding(file) from None


def _format_of(file: File) -> Format:
    """By its first bytes if they are telling, else by its extension."""
    start, extension = file.start(), extensions(file.name)[0]
    if signed := _SIGNATURES.get(start[:4]):
        return signed
    is_json = b"".join(start.split()).startswith((b'{"', b"[{"))
    if extension in ("", ".txt", ".dat") or extension not in FORMATS:
        return "json" if is_json else "csv"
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
