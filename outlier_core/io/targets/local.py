"""Files and Parquet folders on this machine."""

import ctypes
import glob
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from ..files import explaining
from ..snapshot import Dialect
from ..writing import write_file
from .base import Target
from .staging import check_folder, leftovers, part_name, staged_name


class FileTarget(Target):
    dialect: Dialect

    def __init__(self, template: Path, day: str, dialect: Dialect, mode: int) -> None:
        self.location, self.dialect, self.mode = str(template).replace("{date}", day), dialect, mode
        self.path = Path(self.location).resolve()  # a link stays, and its file is replaced
        self.templates = (str(template), str(self.path))

    def check(self) -> None:
        files = (file.name for file in self.path.rglob("*") if file.is_file())
        check_folder(self.location, files, self.dialect)

    def signature(self) -> str | None:
        return _signature(self.path)

    def stage(
        self, batches: Iterable[pa.RecordBatch], run_id: str, part: int | None = None
    ) -> None:
        path = self._staged(run_id) if part is None else self._staged(run_id) / part_name(part)
        # A worker that was given up for lost may still be writing the same part.
        draft = path if part is None else path.with_name(f".{uuid4().hex}")
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.touch(0o666 & self.mode)
            with draft.open("wb") as raw:
                write_file(batches, raw, Path(self.location).name, self.dialect)
            _sync(draft)
            draft.replace(path)

    def commit(self, run_id: str, record: Callable[[str], None]) -> None:
        staged = self._staged(run_id)
        with self._writing():
            self.check()
            for draft in staged.glob(".*"):
                draft.unlink()
            _sync(staged)
            if self.path.is_file() and staged.is_file():
                staged.chmod(self.path.stat().st_mode & self.mode)
            record(str(_signature(staged)))
            if self.path.is_dir() or (staged.is_dir() and self.path.exists()):
                _exchange(staged, self.path)
            else:
                staged.replace(self.path)
            _sync(self.path.parent)
        self.discard(run_id)

    def discard(self, run_id: str) -> None:
        for leftover in (self._staged(run_id), Path(f"{self._staged(run_id)}.old")):
            _remove(leftover)

    def tidy(self) -> None:
        for template in self.templates:
            remove_staged(leftovers(template))

    def _staged(self, run_id: str) -> Path:
        return self.path.with_name(staged_name(self.path.name, run_id))

    def _writing(self) -> AbstractContextManager[None]:
        return explaining(f"Cannot write {self.location}", UnicodeError, pa.ArrowException)


def remove_staged(pattern: str) -> None:
    for leftover in glob.glob(pattern):  # noqa: PTH207
        _remove(Path(leftover))


def _signature(path: Path) -> str | None:
    if not path.exists():
        return None
    files = [part for part in path.rglob("[!.]*") if part.is_file()] if path.is_dir() else [path]
    digest = hashlib.sha256()
    for file in sorted(files):
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return f"{sum(file.stat().st_size for file in files)}:{digest.hexdigest()[:32]}"


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _exchange(new: Path, old: Path) -> None:
    """A rename cannot replace a folder. Linux can exchange two paths in one step instead."""
    here, exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    if not rename or rename(here, bytes(new), here, bytes(old), exchange):
        old.rename(f"{new}.old")
        new.rename(old)


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
