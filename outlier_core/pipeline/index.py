"""Keeps the output folder's index.html in step with its run folders."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ..report.index import render_index
from ..store.runs import RunStore, write_atomically

_RUNS_SHOWN = 60


def write_index(output: Path) -> None:
    """The runs are stored either way, so a full disk only leaves the index for the next run."""
    with suppress(OSError), FileLock(output / ".lock"):
        histories, totals = {}, {}
        for store in map(RunStore, sorted(runs.parent for runs in output.glob("*/runs"))):
            run_ids = store.run_ids()
            if summaries := list(store.summaries(run_ids[:_RUNS_SHOWN])):
                histories[store.folder.name], totals[store.folder.name] = summaries, len(run_ids)
        write_atomically(output / "index.html", render_index(histories, totals))
