import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import outlier_core
from tests.support import readings


def test_check_lists_wrong_keys_and_absent_columns_together(project):
    project.write(readings())
    project.config.write_text(
        "datasets:\n  d:\n    source: data.csv\n    time: tiem\n    claen: drop\n"
    )
    for command in ("check", "run"):
        result = project.command(command, project.config)
        first, second = result.stderr.splitlines()
        assert result.returncode == 2
        assert "line 4" in first and "Did you mean 'time'" in first
        assert "line 5" in second and "Did you mean 'clean'" in second
    assert not project.output.exists()


def test_check_says_what_would_be_checked_and_writes_nothing(project):
    project.write(readings())
    project.configure({"d": {"time": "time"}, "gone": {"source": "gone.csv"}})
    result = project.command("check", project.config)
    assert (result.returncode, result.stdout) == (3, "d: ok. Checks value with tukey.\n")
    assert "gone.csv" in result.stderr
    assert not project.output.exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["run", "nowhere.yaml"], 2, "Cannot read the config"),
        (["run", "config.yaml", "--only", "D"], 2, "Did you mean 'd'"),
        (["serve", "config.yaml"], 2, "has a schedule"),
        (["scan", "nowhere.csv"], 3, "nowhere.csv"),
        (["scan", "data.csv", "--time", "tiem"], 2, "Did you mean 'time'"),
        (["scan", "data.csv", "--header-row", "top"], 2, "--header-row"),
        (["fix"], 2, "invalid choice"),
    ],
)
def test_wrong_usage(project, words, status, message):
    project.write(readings())
    project.configure()
    result = project.command(*words)
    assert result.returncode == status
    assert message in result.stderr


def test_schema_is_json(project):
    assert (
        "resample" in json.loads(project.command("schema").stdout)["$defs"]["Dataset"]["properties"]
    )


def test_what_init_prints_gives_the_result_of_scan(project, prefect):
    parts = [readings(spikes=[9 * n], level=10**n).assign(station=f"S{n}") for n in (1, 2, 3)]
    project.write(pd.concat(parts), "my data.csv")
    result = project.command("scan", "my data.csv", "--json")
    (scanned,) = json.loads(result.stdout)
    assert "station" in result.stderr
    assert (scanned["dataset"], scanned["outlier_rows"]) == ("my data", 3)
    project.config.write_text(project.command("init", "my data.csv").stdout)
    (ran,) = project.summaries("run", project.config, "--output", "elsewhere")
    pd.testing.assert_frame_equal(*(pd.read_csv(s["paths"]["findings"]) for s in (scanned, ran)))


def test_cleaned_data_can_be_scanned_again(project):
    cleaned = project.run(readings(spikes=[3]), clean="median").paths.cleaned
    (summary,) = project.summaries("scan", cleaned)
    flags = pd.read_csv(summary["paths"]["cleaned"])[["is_outlier", "is_outlier_now"]]
    assert flags.sum().tolist() == [1, 0]


def test_init_keeps_a_password_out_of_the_config(project, serve_http):
    url = f"http://ann:hunter2@{serve_http(lambda _: (200, readings().to_csv().encode()))}/a.csv"
    project.config.write_text(project.command("init", url).stdout)
    assert "hunter2" not in project.config.read_text()
    assert project.command("check", project.config, env={"SOURCE_URL": url}).returncode == 0


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import outlier_flows.cli", {"numpy", "pandas", "prefect", "pydantic"}),
        ("import outlier_core.pipeline.run, outlier_core.api", {"prefect", "sqlalchemy", "numba"}),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert unwanted.isdisjoint(loaded)


def test_telemetry_is_off_before_prefect_is_imported():
    script = "import outlier_flows, os, prefect.settings as s; "
    script += "print(s.get_current_settings().server.analytics_enabled, os.environ['DO_NOT_TRACK'])"
    env = {"PREFECT_HOME": os.environ["PREFECT_HOME"]}
    assert subprocess.check_output([sys.executable, "-c", script], env=env) == b"False 1\n"


def test_two_files_of_one_name_keep_their_own_output(project):
    for folder, rows in (("a", 50), ("b", 60), ("a", 70)):
        (project.folder / folder).mkdir(exist_ok=True)
        project.summaries("scan", project.write(readings(rows), f"{folder}/data.csv"))
    lengths = [
        len(pd.read_csv(project.output / name / "cleaned.csv")) for name in ("data", "data-2")
    ]
    assert lengths == [70, 60]


def test_scan_and_read_try_a_busy_source_again(project, serve_http):
    answers = [(200, b"value\n1\n"), (503, b"")] * 2
    url = f"http://{serve_http(lambda request: answers.pop())}/a.csv"
    assert len(outlier_core.read(url)) == project.summaries("scan", url)[0]["rows_read"] == 1


@pytest.mark.parametrize(
    ("line", "status"),
    [("0 0 6 * * *", 2), ("0 6 LW * *", 2), ("61 * * * *", 2), ("0 6 31 2 *", 2), ("0 6 L * *", 0)],
)
def test_check_takes_the_cron_lines_that_prefect_can_run(project, line, status):
    project.write(readings())
    project.configure(schedule={"cron": line})
    assert project.command("check", project.config).returncode == status


def test_a_database_without_a_query_asks_for_one(project):
    result = project.command("scan", "sqlite:///a.db")
    assert result.returncode == 2 and "--query" in result.stderr


def test_a_path_with_backslashes_is_named_by_its_file(project):
    path = project.write("v\n1\n2\n", "exports\\rides.csv")
    assert "\n  rides:\n" in project.command("init", path).stdout
