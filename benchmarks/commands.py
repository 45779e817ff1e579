"""Whole `outliers` processes, from start to exit."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import yaml
from outlier_flows.server import EmbeddedServer
from pyarrow import parquet

from . import data
from .measure import OUTLIERS, PEER_PYTHON, ROOT, process_cost

SHARED = ROOT.parent / "shared"
BASELINE = SHARED / "speed/baseline.py"
AS_THE_BASELINE = {"detectors": ["tukey", "zscore", "modified_zscore"], "clean": "median"}
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
AS_A_FLOW = "import sys, outlier_flows; outlier_flows.run_config(sys.argv[1])"
IN_PYTHON = """
import sys, outlier_core as oc
frame = oc.read(sys.argv[1], time="timestamp")
found = oc.detect(frame, time="timestamp", detectors=["tukey", "zscore", "modified_zscore"])
oc.clean(frame, found, "median")
"""


@contextmanager
def workspace():
    """A folder, and a function that times a config there against a running Prefect server."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["PREFECT_HOME"] = str(folder / "prefect")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = EmbeddedServer(port)  # with all its services, as under `outliers serve`
        server.wait_until_ready()

        def run(datasets, tries=2, command=(OUTLIERS, "run")):
            config = folder / "config.yaml"
            config.write_text(yaml.safe_dump({"datasets": datasets}))
            return process_cost(*command, config, tries=tries, PREFECT_API_URL=server.url)

        try:
            yield folder, run
        finally:
            server.stop()


def against_yardsticks():
    with workspace() as (folder, run):
        large, small = folder / "series.csv", SHARED / "data/nyc_taxi.csv"
        make = [sys.executable, SHARED / "speed/make_series.py", "5000000", large, "17"]
        subprocess.run(make, check=True)
        theirs = process_cost(PEER_PYTHON, BASELINE, large, folder / "by_hand", tries=1)
        datasets = {"series": {"source": large.name, "time": "timestamp", **AS_THE_BASELINE}}
        yield "run, 5M rows of CSV", _versus(run(datasets, 3), theirs)
        as_flow = run(datasets, 3, (sys.executable, "-c", AS_A_FLOW))
        yield "the same through run_config", _versus(as_flow, theirs)
        yield (
            "the same by read, detect, clean; no report",
            process_cost(sys.executable, "-c", IN_PYTHON, large),
        )

        theirs = process_cost(PEER_PYTHON, BASELINE, small, folder / "by_hand")
        ours = process_cost(OUTLIERS, "scan", small, "--output", folder / "scan")
        yield "scan, nyc_taxi.csv", _versus(ours, theirs)

        empty = process_cost(sys.executable, "-c", EMPTY_FLOW)
        demo = process_cost(
            OUTLIERS, "run", ROOT / "configs/demo.yaml", "--output", folder / "demo"
        )
        ratio = demo.seconds / empty.seconds
        yield (
            "demo, no server running",
            f"{demo.seconds:.2f} s; {ratio:.2f}× an empty flow ({empty.seconds:.2f} s)",
        )


def other_shapes():
    yield "--help", process_cost(OUTLIERS, "--help")
    with workspace() as (folder, run):

        def timed(frame, name, write, **keys):
            write(frame, folder / name)
            return run({Path(name).stem: {"source": name, **keys}})

        def to_csv(frame, path):
            frame.to_csv(path, index=False)

        def to_excel(frame, path):
            frame.to_excel(path, index=False)

        series, timely = data.series(2_000_000, 20_000), {"time": "time"}
        yield (
            "auto, 2M rows in 20,000 groups",
            timed(series, "groups.csv", to_csv, group_by="station", **timely),
        )
        half = [{"method": "range", "max": 100}]
        yield (
            "a million findings",
            timed(series, "findings.csv", to_csv, detectors=half, columns="value", **timely),
        )
        yield (
            "auto, 100,000 rows by 200 columns",
            timed(data.wide(100_000, 200), "wide.csv", to_csv),
        )
        geo = {"lon": "lon", "lat": "lat"}
        yield (
            "auto, a track of 1M points",
            timed(data.track(1_000_000), "track.csv", to_csv, geo=geo, **timely),
        )
        yield (
            "auto, 200,000 rows of Excel",
            timed(data.series(200_000), "book.xlsx", to_excel, **timely),
        )

        with closing(sqlite3.connect(folder / "data.db")) as database:
            data.series(1_000_000).to_sql("readings", database, index=False)
        url = f"sqlite:///{folder / 'data.db'}"
        source, destination = (
            {"database": url, "query": "select * from readings"},
            {"database": url, "table": "cleaned"},
        )
        yield (
            "auto, 1M rows from and to SQLite",
            run({"sql": {"source": source, "destination": destination, **timely}}),
        )

        small = data.series(2000)
        for n in range(200):  # each on its own scale, so that their figures differ
            to_csv(
                small.assign(value=(small["value"] * (n + 1) / 10).round(3)), folder / f"{n}.csv"
            )
        datasets = {f"small_{n}": {"source": f"{n}.csv", **timely} for n in range(200)}
        (folder / "many.yaml").write_text(yaml.safe_dump({"datasets": datasets}))
        home = str(folder / "alone")
        cost = process_cost(OUTLIERS, "run", folder / "many.yaml", tries=1, PREFECT_HOME=home)
        yield "200 small datasets, no server running", cost


def hundred_million_rows():
    with workspace() as (folder, run):
        block = data.series(1_000_000)
        others = {f"code_{n}": np.arange(len(block)) % (7 + n) for n in range(5)}
        others |= {f"note_{n}": "checked by the day shift" for n in range(5)}
        schema = pa.table(block.assign(**others)).schema.remove_metadata()
        with parquet.ParquetWriter(folder / "large.parquet", schema) as writer:
            for start in range(100):
                time = block["time"] + np.timedelta64(start * len(block), "m")
                writer.write_table(pa.table(block.assign(time=time, **others)).cast(schema))
        keys = {"source": "large.parquet", "time": "time", "columns": "value", "clean": "median"}
        yield "auto, 100M rows of Parquet", run({"large": keys}, tries=1)
        yield "three classic detectors on the same", run({"large": keys | AS_THE_BASELINE}, tries=1)


def _versus(ours, theirs):
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    return f"{ours}; by hand {theirs}; {speed:.2f}× faster in {memory:.0%} of the memory"
