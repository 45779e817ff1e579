"""What a process does that runs datasets beside others."""

import gc
import os
import signal
import threading
import time
from pathlib import Path

from ..config.file import Config, load_config
from ..io.files import local_path
from ..model.summary import Summary
from ..store.runs import RunStore
from .run import run_dataset

_SMALL_BYTES, _SMALL_ROWS = 20_000_000, 500_000


def is_small(config: Config, name: str) -> bool:
    """Whether it is known to need little memory, and shares no database file with others."""
    dataset = config.datasets[name]
    places = (it for it in (dataset.source, dataset.destination, dataset.reference) if it)
    if any(str(it.database).startswith(("sqlite", "duckdb")) for it in places):
        return False
    path = dataset.source and dataset.source.path and local_path(dataset.source.path)
    if path and path.is_file():
        return path.stat().st_size < _SMALL_BYTES
    latest = RunStore(config.output / name).latest_with_data()
    return latest is not None and latest.rows_read < _SMALL_ROWS


def prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent stops it
    gc.freeze()
    gc.set_threshold(100_000)  # figures make many objects, and the collector would scan them often
    threading.Thread(target=_exit_with, args=[os.getppid()], daemon=True).start()


def run_named(config: Path, output: Path, name: str, dry_run: bool) -> Summary:
    return run_dataset(load_config(config, output), name, dry_run=dry_run)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)  # as if it had been killed too, which the next run clears up
