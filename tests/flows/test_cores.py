"""Many small datasets, side by side; and the embedded server's database."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import loky
import numpy as np
import psutil
import pytest

from tests.support import readings, wait_for

NAMES = [f"d{at}" for at in range(10)]
needs_cores = pytest.mark.skipif(loky.cpu_count() < 2, reason="there is one core")


def workers(process):
    return [
        it
        for it in psutil.Process(process.pid).children()
        if "popen_loky" in " ".join(it.cmdline())
    ]


@needs_cores
def test_every_dataset_has_its_own_result_in_the_config_s_order(project, prefect):
    project.write(readings(spikes=[5]))
    datasets = {name: {} for name in NAMES} | {
        "d3": {"fail_if": {"outlier_share": 0}},
        "d4": {"columns": ["x"]},
    }
    project.configure(datasets)
    result = project.command("run", project.config)
    assert (result.returncode, "Warning" in result.stderr) == (2, False)
    summaries = project.summaries("run", project.config, status=2)
    assert [it["dataset"] for it in summaries] == NAMES
    assert [it["exit_code"] for it in summaries] == [0, 0, 0, 1, 2, 0, 0, 0, 0, 0]
    assert summaries[-1]["outlier_rows"] == 1


@needs_cores
def test_a_process_that_dies_costs_one_dataset(project, prefect):
    project.write(readings())
    project.configure({name: {} for name in NAMES})
    process = project.start("run", project.config)
    wait_for(lambda: workers(process))[0].kill()
    process.communicate(timeout=200)
    assert sorted(project.history(name)[-1].status for name in NAMES) == ["error"] + ["passed"] * 9


@needs_cores
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(project, prefect, stop):
    project.write(readings())
    project.configure({f"d{at}": {} for at in range(60)})
    process = project.start("run", project.config)
    wait_for(lambda: project.history("d0"))
    started = workers(process)
    os.kill(process.pid, stop)
    assert "Traceback" not in process.communicate(timeout=200)[1]
    wait_for(lambda: not any(it.is_running() and it.status() != "zombie" for it in started))


@needs_cores
@pytest.mark.parametrize("dies", [False, True])
def test_a_large_run_has_its_figures_even_if_their_process_dies(project, prefect, dies):
    project.write(readings(spikes=[5]).assign(remark="x" * 1000).iloc[np.arange(40_000) % 200])
    project.configure(report={"figures": "box"})
    process = project.start("run", project.config)
    drawing = wait_for(lambda: workers(process))[0]
    if dies:
        drawing.kill()
    process.communicate(timeout=200)
    [summary] = project.history()
    assert summary.status == "passed"
    [folder] = (project.output / "d/runs").iterdir()
    assert (folder / "figures/value-box.png").is_file()
    assert "data:image/png" in (folder / "report.html").read_text()


def test_pruning_keeps_the_latest_runs_and_other_flows(project):
    project.write(readings())
    project.configure()
    script = """
import asyncio, prefect
from outlier_flows import run_config
from outlier_flows.connection import connected
from outlier_flows.pruning import prune
with connected():
    prefect.flow(lambda: None, name="theirs")()
    for _ in range(3):
        run_config("config.yaml")
asyncio.run(prune(2))
"""
    env = {key: it for key, it in os.environ.items() if key != "PREFECT_API_URL"} | {
        "PREFECT_HOME": str(project.folder / "home")
    }
    subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, env=env, check=True, capture_output=True
    )
    with closing(sqlite3.connect(project.folder / "home/prefect.db")) as database:
        flows = database.execute(
            "SELECT flow.name FROM flow_run JOIN flow ON flow.id = flow_id"
        ).fetchall()
        assert sorted(flows) == [("outliers",), ("outliers-dataset",), ("theirs",)]
        for table in ("log", "artifact", "task_run"):
            strays = (
                f"SELECT count(*) FROM {table} WHERE flow_run_id NOT IN (SELECT id FROM flow_run)"
            )
            assert database.execute(strays).fetchall() == [(0,)]
