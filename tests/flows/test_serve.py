import re
import signal
import socket
import time
from contextlib import suppress
from datetime import datetime

import httpx
import psutil
import pytest
from outlier_flows.serve import Service

from tests.support import readings, wait_for


@pytest.fixture
def serving(project):
    """Starts `outliers serve` in a Prefect home of its own, and can list all its processes."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home = str(project.folder / "home")

    class Serving:
        url = f"http://127.0.0.1:{port}"

        def start(self):
            with (project.folder / "log").open("a") as log:
                streams = {"stdout": log, "stderr": log}
                return project.start(
                    "serve", project.config, "--port", port, env={"PREFECT_HOME": home}, **streams
                )

        def records(self, kind):
            return httpx.post(f"{self.url}/api/{kind}/filter", json={}, timeout=60).json()

        def processes(self):
            everyone = psutil.process_iter(["environ", "status"])
            return [p for p in everyone if (p.info["environ"] or {}).get("PREFECT_HOME") == home]

        def kill(self):
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    yield Serving()
    Serving().kill()


def test_schedules_follow_edits_survive_a_kill_and_stop_cleanly(project, serving, serve_http):
    gate = {"hold": False, "held": 0}

    def answer(request):
        gate["held"] += gate["hold"]
        wait_for(lambda: not gate["hold"])
        return 200, readings().to_csv(index=False).encode()

    keys = {"source": f"http://{serve_http(answer)}/a.csv", "schedule": {"every": "3s"}}
    yearly = {"schedule": {"cron": "0 6 29 2 *", "timezone": "Europe/Berlin"}}
    project.configure({"d": keys, "yearly": yearly})
    serving.start()
    wait_for(project.history)
    assert "<html" in httpx.get(serving.url).text
    assert {d["schedules"][0]["schedule"]["timezone"] for d in serving.records("deployments")} == {
        "UTC",
        "Europe/Berlin",
    }
    artifact = wait_for(lambda: serving.records("artifacts"))[0]["data"]
    assert "d passed" in httpx.get(re.search(r"http://[^>]*", artifact)[0]).text
    assert "already being served" in project.command("serve", project.config).stderr

    project.configure({"d": keys | {"fail_if": {"rows_below": 999}}})
    wait_for(lambda: project.history()[-1].status == "failed")
    assert len(serving.records("deployments")) == 1

    gate["hold"] = True
    wait_for(lambda: gate["held"])
    wait_for(lambda: any(run["state_type"] == "CANCELLED" for run in serving.records("flow_runs")))
    assert gate["held"] == 1  # no run overlapped the one that is held

    known = len(project.history())
    next(p for p in serving.processes() if "engine" in " ".join(p.cmdline())).kill()
    wait_for(lambda: project.history()[known:])  # while its successor is still held
    assert "stopped before it finished" in project.history()[known].error
    wait_for(lambda: gate["held"] > 1)
    serving.kill()
    gate["hold"] = False
    killed_at = time.time()
    time.sleep(7)  # long enough to miss two runs

    project.configure({"d": keys})
    restarted_at, service = time.time(), serving.start()
    wait_for(lambda: project.history()[-1].status == "passed")
    runs = serving.records("flow_runs")
    due = [datetime.fromisoformat(run["expected_start_time"]).timestamp() for run in runs]
    assert not [moment for moment in due if killed_at + 1 < moment < restarted_at]
    assert "CRASHED" in {run["state_type"] for run in runs}

    gate.update(hold=True, held=0)
    wait_for(lambda: gate["held"])
    service.terminate()  # in the middle of a run
    assert service.wait(120) == 0
    assert serving.processes() == []

    gate["hold"] = False
    before, service = len(project.history()), serving.start()
    wait_for(lambda: "passed" in [run.status for run in project.history()[before:]])
    project.config.write_text("datasets: {d: {sorce: a.csv}}")
    wait_for(lambda: "Did you mean 'source'" in (project.history()[-1].error or ""))
    service.send_signal(signal.SIGINT)
    assert service.wait(120) == 0
    log = (project.folder / "log").read_text()
    assert "d failed 1 check" in log
    assert "Traceback" not in log


def test_a_removed_dataset_and_a_lost_server(project, serving):
    project.write(readings())
    yearly = {"schedule": {"cron": "0 6 29 2 *"}}
    project.configure({"d": yearly, "e": yearly})
    service, log = serving.start(), project.folder / "log"
    wait_for(lambda: "e: at" in log.read_text())
    project.configure({"d": yearly})
    wait_for(lambda: len(serving.records("deployments")) == 1)
    service.terminate()
    assert service.wait(120) == 0

    service = serving.start()
    wait_for(lambda: log.read_text().count("d: at") == 2)
    next(p for p in serving.processes() if "--full" in p.cmdline()).kill()
    assert service.wait(120) == 3
    assert "Prefect server" in project.history()[-1].error
    assert "Unexpected" not in log.read_text()


def test_two_machines_have_their_own_deployments(project, monkeypatch):
    project.configure(schedule={"every": "1h"})
    project.output.mkdir()
    tags = [Service(project.config, None, print).tag for _ in range(2)]
    monkeypatch.setattr(socket, "gethostname", lambda: "another")
    assert tags[0] == tags[1] != Service(project.config, None, print).tag
