"""Files and Parquet folders in an object store."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from ...config.dataset import Dataset
from ...model.errors import OutlierError
from ...model.secrets import redact
from ..files import explaining
from ..network import remote
from ..snapshot import Dialect, Snapshot
from ..writing import write_file
from .base import Target
from .staging import leftovers, part_name, staged_name


class RemoteTarget(Target):
    """A store replaces one object atomically, but the files of a folder one by one."""

    def __init__(self, template: str, day: str, dialect: Dialect) -> None:
        self.template, self.dialect = template.rstrip("/"), dialect
        self.url = self.template.replace("{date}", day)
        self.location = redact(self.url)

    def signature(self) -> str | None:
        with remote(self.url) as (store, path):
            return _size(store, path)

    def stage(
        self,
        batches: Iterable[pa.RecordBatch],
        source: Snapshot,
        dataset: Dataset,
        run_id: str,
        part: int | None = None,
    ) -> None:
        with (
            explaining(f"Cannot write {self.location}", UnicodeError, pa.ArrowException),
            TemporaryDirectory() as folder,
        ):
            draft = Path(folder, "draft")
            with draft.open("wb") as raw:
                write_file(batches, raw, self.url, self.dialect, source, dataset)
            with remote(self._staged(run_id)) as (store, path):
                store.put_file(str(draft), path if part is None else f"{path}/{part_name(part)}")

    def staged_signature(self, run_id: str) -> str | None:
        with remote(self._staged(run_id)) as (store, path):
            return _size(store, path)

    def commit(self, run_id: str) -> None:
        with remote(self.url) as (store, path), remote(self._staged(run_id)) as (_, staged):
            moves = {name: path + name.removeprefix(staged) for name in store.find(staged)}
            stale = set(store.find(path)) - set(moves.values())
            for name, final in moves.items():
                store.cp_file(name, final)
            for name in [*stale, *moves]:
                store.rm_file(name)

    def discard(self, run_id: str) -> None:
        with suppress(OutlierError), remote(self._staged(run_id)) as (store, path):
            for name in store.find(path):
                store.rm_file(name)

    def tidy(self) -> None:
        with remote(self.template) as (store, template):
            for leftover in store.glob(leftovers(template)):
                for name in store.find(leftover):
                    store.rm_file(name)

    def _staged(self, run_id: str) -> str:
        folder, _, name = self.url.rpartition("/")
        return f"{folder}/{staged_name(name, run_id)}"


def _size(store: Any, path: str) -> str | None:
    files = store.find(path, detail=True)
    return str(sum(file["size"] for file in files.values())) if files else None
