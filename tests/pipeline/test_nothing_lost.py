"""Real processes, killed or starved at the worst moments."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import readings

RUN = """
import os, signal, sys
from outlier_core.config.file import load_config
from outlier_core.pipeline.run import run_dataset

config, event, function = sys.argv[1:]

def kill_there(frame, now, _):
    if (now, frame.f_code.co_name) == (event, function):
        os.kill(os.getpid(), signal.SIGKILL)

loaded = load_config(config)
sys.setprofile(kill_there if function else None)
sys.exit(run_dataset(loaded, "d").exit_code)
"""


def start(project, event="", function=""):
    return subprocess.Popen([sys.executable, "-c", RUN, project.config, event, function])


def leftovers(project):
    known = {".lock", ".written.json", ".publishing.json", ".configs.json", ".series"}
    return [path for path in project.folder.rglob(".*") if path.name not in known]


@pytest.mark.parametrize(
    ("event", "function", "published"),
    [
        ("call", "load", False),
        ("call", "detect", False),
        ("return", "clean", False),
        ("return", "validate_batch", False),
        ("call", "write_page", False),
        ("call", "keep", False),
        ("call", "commit", False),
        ("return", "commit", True),
    ],
)
def test_a_kill_leaves_the_output_whole_and_the_next_run_tidies(
    project, event, function, published
):
    cleaned = project.run(readings(100), destination="out.csv").paths.cleaned
    source = project.write(readings(150)).read_bytes()
    assert start(project, event, function).wait() == -signal.SIGKILL
    assert len(pd.read_csv(cleaned)) == (150 if published else 100)
    assert (project.folder / "data.csv").read_bytes() == source
    assert project.run(readings(170)).published
    killed = ("passed", True) if published else ("error", False)
    assert [(run.status, run.published) for run in project.history()] == [
        ("passed", True),
        killed,
        ("passed", True),
    ]
    assert leftovers(project) == []


def test_a_dataset_that_is_killed_every_time_is_alerted_once(project, serve_http):
    titles = []

    def answer(request):
        titles.append(json.loads(request.body)["title"])
        return 200, b"{}"

    project.write(readings())
    project.configure(top={"notify": f"json://{serve_http(answer)}"})
    for _ in range(3):
        start(project, "call", "detect").wait()
    assert titles == ["d could not run"]


def test_runs_at_once_take_turns(project):
    project.write(readings(50_000))
    project.configure(destination="out.csv")
    assert [run.wait() for run in [start(project) for _ in range(3)]] == [0, 0, 0]
    assert [run.published for run in project.history()] == [True] * 3
    assert len(pd.read_csv(project.folder / "out.csv")) == 50_000
    assert leftovers(project) == []


@pytest.fixture
def small_disk(project):
    project.output.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", project.output]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("making a small disk needs the right to mount one")
    yield
    subprocess.run(["umount", "--lazy", project.output], check=True)


def test_a_full_disk(project, small_disk):
    cleaned = Path(project.run(readings()).paths.cleaned)
    before = cleaned.read_bytes()
    summary = project.run(readings(100_000))
    assert (summary.exit_code, cleaned.read_bytes()) == (3, before)
    assert "space" in summary.error
    assert leftovers(project) == []
    with pytest.raises(OSError), (project.output / "filler").open("wb") as filler:
        filler.write(bytes(2_000_000))
    assert project.run(readings()).exit_code == 3
    (project.output / "filler").unlink()
    assert project.run().published
