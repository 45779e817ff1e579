import os
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from pyarrow import parquet

from outlier_core.store.runs import RunStore
from outlier_core.store.series import open_series
from tests.support import readings, wait_for

WORKER_BYTES = 750_000_000


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_BYTES}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


def write_stations(path, chunks, rows, ballast=0):
    """Forty interleaved series with spikes, and text that no check needs."""
    rng, writer = np.random.default_rng(0), None
    for chunk in range(chunks):
        at = np.arange(chunk * rows, (chunk + 1) * rows)
        value = (at % 40 + 50 + rng.uniform(-1, 1, rows)).round(2) + 500 * (
            rng.random(rows) < 0.002
        )
        value[rng.random(rows) < 0.002] = -9999
        time = np.datetime64("2024-01-01", "us") + at // 40 * np.timedelta64(10, "m")
        table = pa.table(
            {
                "time": time,
                "station": at % 40,
                "value": value,
                "note": pa.repeat("x" * ballast, rows),
            }
        )
        writer = writer or parquet.ParquetWriter(path, table.schema, store_schema=False)
        writer.write_table(table)
    writer.close()


def assert_same(local, remote, columns=None):
    for key in (
        "rows_read",
        "rows_checked",
        "rows_written",
        "outlier_rows",
        "changed_values",
        "notes",
    ):
        assert remote[key] == getattr(local, key)
    findings = [pd.read_csv(path) for path in (local.paths.findings, remote["paths"]["findings"])]
    order = ["row", "key", "detector"]
    pd.testing.assert_frame_equal(*(f.sort_values(order, ignore_index=True) for f in findings))
    paths = (local.paths.cleaned, remote["paths"]["cleaned"])
    pd.testing.assert_frame_equal(*(pd.read_parquet(path, columns=columns) for path in paths))


@pytest.mark.xdist_group("cluster")
def test_results_equal_the_local_runs(project, prefect, cluster):
    write_stations(project.folder / "s.parquet", 4, 10_000)
    project.write(readings(spikes=[5]), "small.parquet")
    grouped = {"source": "s.parquet", "time": "time", "group_by": "station"}
    datasets = {
        "raw": grouped
        | {"detectors": ["auto", "tukey"], "clean": "interpolate", "check_last": "1D"}
        | {"rules": [{"expect": "value < 60", "on_fail": "warn"}], "value_flags": "words"}
        | {"fail_if": {"outlier_share": 0.9}},
        "dropped": grouped
        | {"clean": "drop", "missing": [-9999], "schema": {"value": {"max": 99}}},
        "binned": grouped | {"resample": {"every": "7h"}, "clean": "median"},
        "late": grouped
        | {"resample": {"every": "3D", "when": "after_cleaning"}, "value_flags": "qartod"},
        "whole": {"source": "small.parquet", "clean": "clip"},
    }
    project.configure(datasets)
    words = ["--cluster", cluster.scheduler.address, "--output", "remote"]
    for remote in project.summaries("run", project.config, *words):
        assert_same(project.run(name=remote["dataset"]), remote)
        assert Path(remote["paths"]["cleaned"]).is_dir() == (remote["dataset"] != "whole")


@pytest.mark.xdist_group("cluster")
def test_partitions_share_one_reference_and_see_the_other_groups(
    project, prefect, cluster, serve_http
):
    hour, station = np.divmod(np.arange(48_000), 40)
    value = 20 + 5 * np.sin(hour / 4) + np.random.default_rng(0).normal(0, 0.1, len(hour))
    frame = pd.DataFrame(
        {"time": pd.to_datetime(hour, unit="h"), "station": station, "value": value.round(2)}
    )
    trusted, requests = frame[:8000].to_csv(index=False).encode(), []
    address = serve_http(lambda request: requests.append(request) or (200, trusted))
    frame["value"] += 30 * (hour == 300) + (station == 38) * (hour - 600).clip(0) / 100
    project.write(frame, "s.parquet")
    grouped = {"source": "s.parquet", "time": "time", "group_by": "station"}
    project.configure(
        {
            "peers": grouped | {"detectors": ["auto"]},
            "taught": grouped | {"reference": f"http://{address}/r.csv"},
        }
    )

    words = ["--cluster", cluster.scheduler.address, "--output", "remote"]
    peers, taught = project.summaries("run", project.config, *words)
    assert len(requests) == 1
    assert "drift" in peers["causes"]
    assert peers["grades"]["event"] == 40
    parts = open_series(RunStore(project.folder / "remote/peers"), peers["run_id"])
    assert len(parts) > 1
    assert sum(part.column("value").sum() for part in parts) == pytest.approx(frame.value.sum())
    for remote in (peers, taught):
        assert_same(project.run(name=remote["dataset"]), remote)


@pytest.mark.xdist_group("cluster")
def test_more_data_than_a_worker_can_hold_and_a_worker_killed(project, prefect, cluster):
    rows, ballast = 2_000_000, 500
    assert rows * ballast > WORKER_BYTES
    write_stations(project.folder / "s.parquet", 40, rows // 40, ballast)
    project.configure(source="s.parquet", time="time", group_by="station", clean="median")
    killed = []

    def kill_a_writing_worker():
        wait_for(lambda: list((project.folder / "remote/d").glob(".*cleaned*/*")))
        busy = next(worker for worker, tasks in cluster.processing().items() if tasks)
        killed.append(cluster.run(os.getpid, workers=[busy])[busy])
        os.kill(killed[0], signal.SIGKILL)

    threading.Thread(target=kill_a_writing_worker, daemon=True).start()
    words = ["--cluster", cluster.scheduler.address, "--output", "remote"]
    (remote,) = project.summaries("run", project.config, *words)
    assert killed
    assert_same(project.run(), remote, ["time", "station", "value", "is_outlier"])


def test_a_local_cluster_tries_every_dataset(project, prefect):
    project.write(readings(spikes=[5]))
    project.configure({"gone": {"source": "gone.csv"}, "d": {}})
    summaries = project.summaries("run", project.config, "--cluster", "local", status=3)
    assert [(s["status"], s["outlier_rows"]) for s in summaries] == [("error", 0), ("passed", 1)]
