"""Keeps the output folder's index.html in step with its run folders."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ..config.file import Config
from ..report.index import render_index
from ..store.owners import note_datasets
from ..store.runs import restrict, write_atomically


def write_index(output: Path, config: Config | None = None) -> None:
    """The runs are stored either way, so a full disk only leaves the index for the next run."""
    with suppress(OSError), FileLock(output / ".lock"):
        if config and config.path and config.datasets:
            note_datasets(output, config.path, list(config.datasets))
        write_atomically(output / "index.html", render_index(output))
        for runs in output.glob("*/runs"):  # it quotes every dataset, so it is as private as any
            restrict(runs.parent.stat().st_mode & 0o777, output / "index.html")
