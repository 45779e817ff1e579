"""What an incremental run leaves for the next: where to start, and the rows just before that."""

import io
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
from pydantic import TypeAdapter

from ..model.window import Window
from .runs import RunStore, write_atomically

_FILE = ".context.arrow"
_State = tuple[str, int, int, Window]


@dataclass(frozen=True)
class Sequel:
    settings: str
    """A digest of all that decides what becomes of a row."""
    period: int
    moment: int
    window: Window
    """Where to start: in the calendar, among parsed times, and in the source."""
    context: pa.Table


def read_sequel(store: RunStore) -> Sequel | None:
    with suppress(OSError, ValueError, pa.ArrowException):
        file = pa.ipc.open_file((store.folder / _FILE).read_bytes())
        return Sequel(*TypeAdapter(_State).validate_json(file.metadata[b"state"]), file.read_all())
    return None


def write_sequel(store: RunStore, it: Sequel) -> None:
    state = {"state": TypeAdapter(_State).dump_json((it.settings, it.period, it.moment, it.window))}
    options, content = pa.ipc.IpcWriteOptions(compression="lz4"), io.BytesIO()
    with pa.ipc.new_file(content, it.context.schema, options=options, metadata=state) as file:
        file.write_table(it.context.unify_dictionaries())
    write_atomically(store.folder / _FILE, content.getvalue())


def forget_sequel(store: RunStore) -> None:
    """Makes the next run a full one."""
    (store.folder / _FILE).unlink(missing_ok=True)
