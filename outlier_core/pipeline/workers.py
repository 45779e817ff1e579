"""What a process does that runs datasets beside others."""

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


def run_named(config: Path | None, output: Path, name: str, dry_run: bool) -> Summary:
    assert config
    return run_dataset(load_config(config, output), name, dry_run=dry_run)
