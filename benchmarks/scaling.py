"""Every detector, action and format at ten times the rows."""

import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import outlier_core
from outlier_core.model.terms import Action

from . import data
from .detectors import PEERS, detection
from .measure import OUTLIERS, Cost, best_time, process_cost

ROWS = 500_000
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "jsonl": lambda frame, path: frame.to_json(
        path, orient="records", date_format="iso", lines=True
    ),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def ten_times_the_rows():
    for method in [*PEERS, "geo_mad", "geo_bounds", "unit_slip", "inconsistent", "bad_time"]:
        yield method, _growth(_call_cost(detection(method, rows)) for rows in (ROWS, 10 * ROWS))
    for action in get_args(Action):
        yield (
            f"clean: {action}",
            _growth(_call_cost(_cleaning(action, rows)) for rows in (ROWS, 10 * ROWS)),
        )
    for extension in WRITERS:
        yield (
            f"scan of .{extension}",
            _growth(_scan_cost(extension, rows) for rows in (50_000, 500_000)),
        )


def _cleaning(action, rows):
    frame = data.series(rows)
    found = outlier_core.detect(frame, time="time", detectors=["tukey"])
    return partial(outlier_core.clean, frame, found, action)


def _call_cost(work):
    seconds = best_time(work)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(seconds, peak / 2**20)


def _scan_cost(extension, rows):
    with TemporaryDirectory() as folder:
        path = Path(folder, f"data.{extension}")
        WRITERS[extension](data.series(rows), path)
        return process_cost(OUTLIERS, "scan", path, "--output", Path(folder, "out"), tries=1)


def _growth(costs):
    small, large = costs
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    return f"{large}; {time:.1f}× the time, {memory:.1f}× the memory"
