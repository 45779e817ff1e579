import json
import shutil
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from outlier_flows.server import EmbeddedServer

from tests.support import ROOT, readings, wait_for


def test_the_demo_needs_no_set_up_and_prefect_records_every_stage(project, tmp_path, serve_http):
    home, proxied = tmp_path / "home", []
    proxy = serve_http(lambda request: proxied.append(request.path) or (502, b""))
    env = {"PREFECT_HOME": str(home), "http_proxy": f"http://{proxy}", "no_proxy": "example.org"}
    result = project.command("run", ROOT / "configs/demo.yaml", "--output", "out", env=env)
    assert result.returncode == 0, result.stderr
    table = [line.split() for line in result.stdout.splitlines()[1:]]
    assert [line[:4] for line in table] == [
        ["rides", "passed", "4,032", "5"],
        ["daily_rides", "passed", "84", "2"],
        ["survey", "passed", "1,002", "5"],
    ]
    assert all((project.folder / line[-1]).is_file() for line in table)
    assert "daily_rides" in (project.folder / "out/index.html").read_text()
    assert "Flow run" not in result.stderr
    assert proxied == []
    with sqlite3.connect(home / "prefect.db") as database:
        tasks = database.execute("select name, state_type from task_run").fetchall()
        assert database.execute("select count(*) from artifact").fetchone() == (3,)
    assert {state for _, state in tasks} == {"COMPLETED"}
    stages = [name.split("-")[0] for name, _ in tasks]
    assert {
        stages.count(s)
        for s in ("load", "detect", "clean", "validate", "draw", "report", "publish")
    } == {3}


def test_all_datasets_are_tried_and_the_highest_status_wins(project, prefect):
    project.write(readings())
    project.configure(
        {
            "gone": {"source": "gone.csv"},
            "small": {"fail_if": {"rows_below": 999}},
            "typo": {"time": "tiem"},
            "fine": {},
        }
    )
    summaries = project.summaries("run", project.config, status=3)
    assert [(s["status"], s["exit_code"]) for s in summaries] == [
        ("error", 3),
        ("failed", 1),
        ("error", 2),
        ("passed", 0),
    ]
    assert Path(summaries[-1]["paths"]["cleaned"]).is_absolute()
    states = {run["name"]: run["state_type"] for run in prefect("flow_runs")[:5]}
    assert (states["small"], states["fine"]) == ("FAILED", "COMPLETED")
    project.summaries("run", project.config, "--only", "small", "--dry-run", status=1)
    history = project.summaries("history", project.config)
    assert [run["run_id"] for run in history] == [run["run_id"] for run in summaries]


def test_the_taxi_config_survives_a_passing_fault(project, prefect, serve_http, real_data):
    answers = [(200, (real_data / "nyc_taxi.csv").read_bytes()), (503, b"")]
    host = serve_http(lambda request: answers.pop())
    config = (ROOT / "configs/nyc_taxi.yaml").read_text()
    project.config.write_text(config.replace("https://raw.githubusercontent.com", f"http://{host}"))
    (summary,) = project.summaries("run", project.config, "--output", "out")
    assert (summary["rows_read"], summary["rows_checked"], summary["outlier_rows"]) == (
        10320,
        215,
        6,
    )
    assert round(pd.read_csv(summary["paths"]["cleaned"])["value"][0], 3) == 15540.979
    assert "0.087" in Path(summary["paths"]["report"]).read_text()


def test_secrets_appear_nowhere(project, prefect, prefect_home, serve_http):
    requests = []

    def answer(request):
        requests.append(request.path)
        return (404, b"") if "gone" in request.path else (200, readings().to_csv().encode())

    host = serve_http(answer)
    sources = {
        "fine": f"http://ann:hunter21@{host}/a.csv?token=hunter22",
        "gone": f"http://ann:hunter23@{host}/${{SECRET_PATH}}/gone.csv?sig=hunter25",
        "sql": {
            "database": f"postgresql+psycopg://ann:hunter26@{host}/x?connect_timeout=x",
            "query": "select 1",
        },
    }
    datasets = {name: {"source": source} for name, source in sources.items()}
    project.configure(datasets, top={"notify": [f"json://{host}/gone/hunter27"]})
    result = project.command(
        "run",
        project.config,
        "--json",
        "--verbose",
        env={"SECRET_PATH": "hunter24"},
        tracebacks=True,
    )
    assert [summary["status"] for summary in json.loads(result.stdout)] == [
        "passed",
        "error",
        "error",
    ]
    assert sum("gone.csv" in path for path in requests) == 1  # a 404 is not worth a retry
    wait_for(
        lambda: any("Finished in state Failed" in log["message"] for log in prefect("logs")[:1])
    )
    stored = b"".join(file.read_bytes() for file in prefect_home.glob("prefect.db*"))
    for text in (result.stdout.encode(), result.stderr.encode(), project.stored_text(), stored):
        assert b"hunter2" not in text


def test_an_unreachable_server_loses_nothing(project):
    cleaned = Path(project.run(readings()).paths.cleaned)
    before = cleaned.read_bytes()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"PREFECT_API_URL": f"http://127.0.0.1:{closed.getsockname()[1]}/api"}
        (summary,) = project.summaries("run", project.config, status=3, env=env)
    assert "does not answer" in summary["error"]
    assert cleaned.read_bytes() == before
    assert project.run().published


def test_a_profile_can_name_the_server(project, prefect, running_server, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    profile = f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{running_server.url}"\n'
    project.write(readings())
    project.configure({"by_profile": {}})
    env = {
        "PREFECT_PROFILES_PATH": str(project.write(profile, "profiles.toml")),
        "PREFECT_HOME": str(project.folder),
    }
    project.summaries("run", project.config, env=env)
    assert prefect("flow_runs")[0]["name"] == "by_profile"


def test_as_a_subflow_in_a_project_with_its_own_flows_package(project, prefect):
    project.write(readings())
    project.configure({"good": {}, "bad": {"fail_if": {"rows_below": 999}}})
    (project.folder / "flows").mkdir()
    project.write("raise ImportError('not ours')", "flows/__init__.py")
    script = """
from outlier_flows import RunFailed, run_config
from prefect import flow

@flow
def nightly():
    print(run_config("config.yaml", only=["good"])[0]["status"])
    try:
        run_config("config.yaml")
    except RunFailed as failure:
        print([summary["status"] for summary in failure.summaries])

nightly()
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, capture_output=True, text=True
    )
    assert result.stdout.splitlines() == ["passed", "['passed', 'failed']"], result.stderr


def test_a_wheel_works_from_any_folder(project, prefect, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("outlier_core", "flows"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    for name, installed in {"outlier_core": "outlier_core", "flows": "outlier_flows"}.items():
        files = [path.relative_to(source / name) for path in (source / name).rglob("*.*")]
        assert [path for path in files if not (site / installed / path).exists()] == []
    project.write(readings(spikes=[4]))
    project.configure(report=None)
    (summary,) = project.summaries("run", project.config, env={"PYTHONPATH": str(site)})
    assert summary["outlier_rows"] == 1


def test_own_flows_use_the_tasks_and_prefect_sees_their_order(project, prefect):
    project.write(readings(spikes=[5]))
    project.configure({"own_flow": {}})
    script = """
from outlier_flows import tasks
from prefect import flow

@flow
def mine():
    with tasks.begin("config.yaml", "own_flow") as run:
        examined = tasks.profile(tasks.clean(tasks.detect(tasks.load(tasks.open_source(run)))))
        judged = tasks.judge(examined, tasks.validate(examined))
        print(tasks.publish(tasks.report(judged, tasks.draw(examined))).outlier_rows)

mine()
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.folder) == b"1\n"
    flow_run = prefect("flow_runs")[0]["id"]

    def recorded():
        runs = [run for run in prefect("task_runs") if run["flow_run_id"] == flow_run]
        return runs if len(runs) == 10 else None

    runs = wait_for(recorded)
    names = {run["id"]: run["name"].split("-")[0] for run in runs}
    inputs = {
        names[run["id"]]: {names[it["id"]] for given in run["task_inputs"].values() for it in given}
        for run in runs
    }
    assert (inputs["detect"], inputs["judge"]) == ({"load"}, {"profile", "validate"})
    assert "own_flow" in (project.output / "index.html").read_text()


@pytest.mark.parametrize("broken", ["    clean: fix\n", "    clean: {\n"], ids=["key", "syntax"])
def test_a_broken_config_is_recorded_and_alerted(project, prefect, serve_http, broken):
    titles = []
    host = serve_http(
        lambda request: titles.append(json.loads(request.body)["title"]) or (200, b"")
    )
    config = f"output: out\nnotify: json://{host}\ndatasets:\n  d:\n    source: data.csv\n"
    project.write(readings())
    project.write(config, "config.yaml")
    project.summaries("run", project.config)
    project.write(config + broken, "config.yaml")
    for _ in range(2):
        assert project.command("run", project.config).returncode == 2
    assert titles == ["d could not run"]
    assert "could not run" in (project.folder / "out/index.html").read_text()


def test_a_server_that_stops_midway_is_recorded(project, serve_http):
    server = EmbeddedServer()
    server.wait_until_ready()
    host = serve_http(lambda request: server.process.kill() or (200, b"value\n1\n"))
    project.write(readings())
    project.configure({"first": {"source": f"http://{host}/a.csv"}, "second": {}})
    env = {"PREFECT_API_URL": server.url, "PREFECT_CLIENT_MAX_RETRIES": "0"}
    summaries = project.summaries("run", project.config, status=3, env=env, tracebacks=True)
    server.stop()
    assert "stopped answering" in summaries[1]["error"]
    assert project.history("second")[0].status == "error"
