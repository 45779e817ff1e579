"""Files and Parquet folders in an object store."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress

import pyarrow as pa

from ...model.errors import ConfigError, OutlierError, Problem
from ...model.secrets import redact
from ..files import explaining
from ..network import remote
from ..scratch import scratch_folder
from ..snapshot import Dialect
from ..writing import write_file
from .base import Target
from .staging import check_folder, leftovers, part_name, staged_name


class RemoteTarget(Target):
    """A store replaces one object atomically, but the files of a folder one by one."""

    dialect: Dialect

    def __init__(self, template: str, day: str, dialect: Dialect) -> None:
        self.template, self.dialect = template.rstrip("/"), dialect
        self.url = self.template.replace("{date}", day)
        self.location = redact(self.url)

    def check(self) -> None:
        with remote(self.url) as (store, path):
            if not path.strip("/").partition("/")[2] and self.url.startswith(("s3:", "s3a:")):
                message = f"{self.location} is a bucket. Name a file in it to write."
                raise ConfigError(Problem(("destination",), message))
            inside = (name.rpartition("/")[2] for name in store.find(path) if name != path)
            check_folder(self.location, filter(None, inside), self.dialect)

    def signature(self) -> str | None:
        with remote(self.url) as (store, path):
            files = [file for _, file in sorted(store.find(path, detail=True).items())]
            marks = [file.get("ETag") or store.ukey(file["name"]) for file in files]
        digest = hashlib.sha256(repr(marks).encode()).hexdigest()[:32]
        return f"{sum(file['size'] for file in files)}:{digest}" if files else None

    def stage(
        self, batches: Iterable[pa.RecordBatch], run_id: str, part: int | None = None
    ) -> None:
        with (
            explaining(f"Cannot write {self.location}", UnicodeError, pa.ArrowException),
            scratch_folder() as folder,
        ):
            draft = folder / "draft"
            with draft.open("wb") as raw:
                write_file(batches, raw, self.url, self.dialect)
            with remote(self._staged(run_id)) as (store, path):
                store.put_file(str(draft), path if part is None else f"{path}/{part_name(part)}")

    def commit(self, run_id: str, record: Callable[[str], None]) -> None:
        self.check()
        with remote(self.url) as (store, path), remote(self._staged(run_id)) as (_, staged):
            files = store.find(staged, detail=True)
            moves = {name: path + name.removeprefix(staged) for name in files}
            stale = set(store.find(path)) - set(moves.values())
            record(str(sum(file["size"] for file in files.values())))  # a copy gets a new checksum
            for name, final in moves.items():
                store.cp_file(name, final)
            for name in [*stale, *moves]:
                store.rm_file(name)
        record(str(self.signature()))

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
