import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from outlier_core.io.scratch import scratch_folder
from outlier_core.model.finding import FINDING_COLUMNS
from outlier_core.pipeline.index import write_index
from tests.support import failed, readings

AWKWARD = """id,country,value
9007199254740993,NA,10.50
,DE,11
007,,1.2e1
4,NO,99.5
5,NO,13.0
6,NO,12
"""


def test_untouched_cells_come_out_as_they_went_in(project):
    summary = project.run(AWKWARD, columns=["value"], clean="median")
    expected = AWKWARD.replace("99.5", "12").splitlines()
    lines = [line.rsplit(",", 1) for line in Path(summary.paths.cleaned).read_text().splitlines()]
    assert [cells for cells, _ in lines] == expected
    assert [flag.lower() for _, flag in lines].index("true") == 4
    assert (project.folder / "data.csv").read_text() == AWKWARD


def test_a_run_folder_is_complete_and_can_be_moved(project):
    summary = project.run(readings(spikes=[7]), time="time", clean="drop", report=None)
    assert (summary.rows_read, summary.rows_written, summary.outlier_rows) == (200, 199, 1)
    assert pd.read_csv(summary.paths.rejected)["value"].tolist() == [385]
    assert tuple(pd.read_csv(summary.paths.findings).columns) == FINDING_COLUMNS
    moved = Path(shutil.move(project.output, project.folder / "moved")) / "d/runs" / summary.run_id
    paths = json.loads((moved / "summary.json").read_text())["paths"]
    for path in [paths["report"], paths["findings"], paths["cleaned"], *paths["figures"]]:
        assert (moved / path).is_file()
    assert paths["figures"]


def test_a_failure_leaves_the_last_good_output(project):
    good = project.run(readings(), schema={"value": {"max": 100}})
    before = Path(good.paths.cleaned).read_bytes()
    assert project.run(readings(spikes=[1])).status == "failed"
    assert project.run("").status == "error"
    assert Path(good.paths.cleaned).read_bytes() == before
    assert [run.status for run in project.history()] == ["passed", "failed", "error"]
    assert [path.name for path in (project.output / "d").glob("*clean*")] == ["cleaned.csv"]


def test_a_dry_run_reports_and_leaves_no_data_or_history(project):
    summary = project.run(readings(spikes=[1]), dry_run=True, destination="out.csv")
    assert (summary.status, summary.outlier_rows, summary.paths.cleaned) == ("passed", 1, None)
    assert Path(summary.paths.report).is_file()
    assert not project.history()
    assert not list(project.folder.glob("*out.csv*"))


@pytest.mark.parametrize("when", ["before_detection", "after_cleaning"])
def test_a_resampled_dataset_yields_the_resampled_table(project, when):
    rules = {"every": "D", "agg": ["min", "count"], "when": when}
    schema = {"value_count": {"max": 24}}
    summary = project.run(readings(48), time="time", resample=rules, schema=schema)
    result = pd.read_csv(summary.paths.cleaned)
    assert list(result.columns) == ["time", "value_min", "value_count", "is_outlier"]
    assert (summary.rows_read, summary.rows_written, result["value_count"].sum()) == (48, 2, 48)


def test_an_absent_column_is_placed_in_the_config(project):
    summary = project.run(readings(), time="tiem")
    line = project.config.read_text().splitlines().index("    time: tiem") + 1
    assert summary.exit_code == 2
    assert f"config.yaml, line {line}: datasets.d.time" in summary.error
    assert "Did you mean 'time'?" in summary.error


@pytest.mark.parametrize(
    "datasets",
    [
        {"d": {"destination": "data.csv", "overwrite": True}},
        {"d": {"source": "dat*.csv", "destination": "data_{date}.csv"}},
        {"d": {"destination": "out.csv"}, "e": {"source": "*.csv"}},
        {"d": {"destination": "out.csv"}, "e": {"destination": "./out.csv"}},
        {"d": {"destination": "reports/e/cleaned.csv"}, "e": {}},
        {"d": {"destination": "precious.csv"}},
    ],
)
def test_unsafe_destinations_are_refused(project, datasets):
    precious = project.write("mine\n", "precious.csv")
    project.configure(datasets)
    summary = project.run(readings())
    assert summary.exit_code == 2
    assert "destination" in summary.error
    assert precious.read_text() == "mine\n"


def test_a_destination_is_replaced_only_while_it_is_ours(project):
    for rows in (100, 120):
        summary = project.run(readings(rows), destination="out/{date}.csv")
    assert summary.paths.cleaned == str(project.folder / f"out/{date.today()}.csv")
    assert len(pd.read_csv(summary.paths.cleaned)) == 120
    Path(summary.paths.cleaned).write_text("someone else's\n")
    assert project.run().exit_code == 2
    assert project.run(destination="out/{date}.csv", overwrite=True).published


def test_nothing_is_deleted_unless_asked(project):
    run_ids = [project.run(readings()).run_id for _ in range(4)]
    assert [run.run_id for run in project.history()] == run_ids
    last = project.run(keep_runs=2).run_id
    assert [run.run_id for run in project.history()] == [run_ids[-1], last]


def test_a_file_edited_to_the_same_size_is_not_replaced(project):
    path = Path(project.run("value\n1\n", destination="out.csv").paths.cleaned)
    path.write_text(path.read_text().replace("1", "2"))
    assert project.run().exit_code == 2


def test_output_is_as_private_as_its_source(project):
    project.write(readings(spikes=[3])).chmod(0o600)
    project.run(destination="out.csv", clean="drop", report={"figures": ["box"]})
    write_index(project.output)
    written = [project.folder / "out.csv", project.output / "index.html", project.output / "d"]
    written += (project.output / "d/runs").glob("*/**/*")
    assert [path for path in written if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("cell", ["", "ERR {}"])
@pytest.mark.parametrize("gate", [{"missing_share": 0.1}, {"untested_share": 0.1}, {"drift": True}])
def test_what_earlier_runs_checked_stays_checked(project, cell, gate):
    data = readings().assign(other=readings(seed=1)["value"])
    for _ in range(3):
        assert project.run(data, fail_if=gate).published
    spoilt = [
        cell.format(at) if at < 110 or not cell else value for at, value in enumerate(data["other"])
    ]
    assert failed(project.run(data.assign(other=spoilt))) >= set(gate)


@pytest.mark.parametrize(
    "url", ["http://{host}/feeds/${{TOKEN}}", "${{ADDRESS}}", "http://{host}/a.csv?hunter2hunter2"]
)
@pytest.mark.parametrize("body", [b"<html>", b"value\n1\n"])
def test_a_token_anywhere_in_a_url_is_masked(project, serve_http, monkeypatch, url, body):
    host = serve_http(lambda request: (200, body))
    monkeypatch.setenv("TOKEN", "hunter2hunter2")
    monkeypatch.setenv("ADDRESS", f"http://{host}/feeds/hunter2hunter2.csv")
    summary = project.run(source=url.format(host=host))
    assert b"hunter2" not in project.stored_text() + summary.model_dump_json().encode()


def test_a_killed_process_leaves_no_scratch_folder_for_long(tmp_path, monkeypatch):
    script = "import os\nfrom outlier_core.io.scratch import *\nwith scratch_folder(): os._exit(0)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert list(tmp_path.iterdir())
    with scratch_folder() as mine, scratch_folder():
        assert mine.exists()
    assert not list(tmp_path.iterdir())
