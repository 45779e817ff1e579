"""Files and Parquet folders on this machine."""

import ctypes
import glob
import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from ...config.dataset import Dataset
from ...model.errors import OutlierError
from ..files import FORMATS, explaining
from ..snapshot import Dialect, Snapshot
from ..writing import write_file
from .base import Target
from .staging import leftovers, part_name, staged_name


class FileTarget(Target):
    def __init__(self, template: Path, day: str, dialect: Dialect) -> None:
        self.location, self.dialect = str(template).replace("{date}", day), dialect
        self.path = Path(self.location).resolve()  # a link stays, and its file is replaced
        self.templates = (str(template), str(self.path))

    def signature(self) -> str | None:
        return _size(self.path)

    def stage(
        self,
        batches: Iterable[pa.RecordBatch],
        source: Snapshot,
        dataset: Dataset,
        run_id: str,
        part: int | None = None,
    ) -> None:
        path = self._staged(run_id) if part is None else self._staged(run_id) / part_name(part)
        # A worker that was given up for lost may still be writing the same part.
        draft = path if part is None else path.with_name(f".{uuid4().hex}")
        with self._writing():
            self._check_replaceable()
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as raw:
                write_file(batches, raw, Path(self.location).name, self.dialect, source, dataset)
            _sync(draft)
            draft.replace(path)

    def staged_signature(self, run_id: str) -> str | None:
        staged = self._staged(run_id)
        # After an exchange, the old output is where the new one was staged.
        is_out = self.path.exists() and self._note(run_id, self.path).exists()
        return None if is_out else _size(staged)

    def commit(self, run_id: str) -> None:
        staged = self._staged(run_id)
        with self._writing():
            for draft in staged.glob(".*"):
                draft.unlink()
            _sync(staged)
            if self.path.is_file() and staged.is_file():
                shutil.copymode(self.path, staged)
            if self.path.is_dir() or (staged.is_dir() and self.path.exists()):
                self._note(run_id, staged).touch()
                _exchange(staged, self.path)
            else:
                staged.replace(self.path)
            _sync(self.path.parent)
        self.discard(run_id)

    def discard(self, run_id: str) -> None:
        _remove(self._staged(run_id))
        for note in glob.glob(f"{glob.escape(str(self._staged(run_id)))}.*"):  # noqa: PTH207
            _remove(Path(note))

    def tidy(self) -> None:
        for template in self.templates:
            for leftover in glob.glob(leftovers(template)):  # noqa: PTH207
                _remove(Path(leftover))

    def _check_replaceable(self) -> None:
        """Even `overwrite` must not delete a folder of other things."""
        for file in self.path.rglob("[!._]*"):
            if file.is_file() and FORMATS.get(file.suffix) != "parquet":
                raise OutlierError(
                    f"{self.location} is a folder that holds {file.name}. Name a file to write."
                )

    def _staged(self, run_id: str) -> Path:
        return self.path.with_name(staged_name(self.path.name, run_id))

    def _note(self, run_id: str, output: Path) -> Path:
        """An empty file that says, by its inode, which of two outputs is the new one."""
        return Path(f"{self._staged(run_id)}.{output.stat().st_ino}")

    def _writing(self) -> AbstractContextManager[None]:
        return explaining(f"Cannot write {self.location}", UnicodeError, pa.ArrowException)


def _size(path: Path) -> str | None:
    if not path.exists():
        return None
    files = [part for part in path.rglob("[!.]*") if part.is_file()] if path.is_dir() else [path]
    return str(sum(file.stat().st_size for file in files))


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
