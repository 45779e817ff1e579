"""Compressed files."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, Any

import pyarrow as pa

from ..model import limits
from .files import File, explaining, extensions, folder_members, visible

_Opener = Callable[[Any, str], Any]
_STREAMS: dict[str, tuple[bytes, _Opener]] = {
    ".gz": (b"\x1f\x8b", lambda raw, mode: gzip.GzipFile("", mode, 4, raw, mtime=0)),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
    ".zst": (
        b"\x28\xb5\x2f\xfd",
        lambda raw, mode: (pa.input_stream if mode == "rb" else pa.output_stream)(raw, "zstd"),
    ),
}
DAMAGE = (EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, RuntimeError)


def unpack(file: File, spool: Path, skipped: list[str]) -> list[File]:
    """The file itself, or plain copies of what it holds."""
    start = file.start()
    with explaining(f"{file.name} is damaged or cut short", *DAMAGE):
        for magic, opener in _STREAMS.values():
            if start.startswith(magic):
                name = file.name[: -len(packing)] if (packing := extensions(file.name)[1]) else ""
                with file.path.open("rb") as raw, opener(raw, "rb") as stream:
                    return [File(_copy(stream, file, spool), name or file.name)]
        if start.startswith(b"PK\x03\x04"):
            return _unzip(file, spool, skipped)
    return [file]


@contextmanager
def packed(raw: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """A stream into `raw` that compresses as the name's extension says."""
    kind, packing = extensions(name)
    if packing == ".zip":
        member = PurePosixPath(name).stem + ("" if kind else ".csv")
        with (
            zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(member, "w", force_zip64=True) as stream,
        ):
            yield stream
    elif packing:
        with _STREAMS[packing][1](raw, "wb") as stream:
            yield stream
    else:
        yield raw


def _unzip(file: File, spool: Path, skipped: list[str]) -> list[File]:
    with zipfile.ZipFile(file.path) as archive:
        _check_growth(file, sum(member.file_size for member in archive.infolist()))
        paths = [member.filename for member in archive.infolist() if not member.is_dir()]
        if {"[Content_Types].xml", "mimetype"} & set(paths):  # a workbook
            return [file]
        paths = visible(paths, file.name)
        if len(paths) > 1:
            names = folder_members([PurePosixPath(path).name for path in paths], file.name, skipped)
            paths = [path for path in paths if PurePosixPath(path).name in names]
        return [File(_copy(archive.open(path), file, spool), path) for path in paths]


def _copy(stream: IO[bytes], file: File, spool: Path) -> Path:
    with stream, NamedTemporaryFile(dir=spool, delete=False) as copy:
        while block := stream.read(1 << 22):
            copy.write(block)
            _check_growth(file, copy.tell())
    return Path(copy.name)


def _check_growth(file: File, size: int) -> None:
    if size > max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * file.path.stat().st_size):
        raise file.unreadable(
            f"unpacks to more than {limits.UNPACKED_BYTES:,} bytes and {limits.UNPACKED_RATIO} "
            "times its own size, which is the limit. If that is right, unpack it first."
        )
