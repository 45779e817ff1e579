import json
import socket
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from outlier_core.model.errors import ConfigError
from tests.support import days, readings


@pytest.fixture
def hook(project, serve_http):
    hook = SimpleNamespace(status=200, messages=[])

    def answer(request):
        if hook.status == 200:
            hook.messages.append(json.loads(request.body))
        return hook.status, b"{}"

    hook.url = f"json://{serve_http(answer)}/t0ps3cret"
    project.configure(time="time", fail_if={"rows_below": 100}, top={"notify": [hook.url]})
    return hook


def titles(hook):
    return [message["title"] for message in hook.messages]


def test_one_alert_for_each_change_of_state(project, hook):
    for data in (readings(), readings(50), readings(60), "", "", readings(), readings()):
        project.run(data)
    assert titles(hook) == ["d failed", "d could not run", "d recovered"]
    assert "at least 100 are required" in hook.messages[0]["message"]
    assert b"t0ps3cret" not in project.stored_text()


def test_outliers_are_new_by_key_and_not_by_row(project, hook):
    first = readings(spikes=[50])
    project.run(first)
    assert project.run(first[10:]).new_outliers == 0
    project.run(readings())
    project.run(first)
    summary = project.run(readings(spikes=[50, 60]))
    assert titles(hook) == ["d has 1 new outlier"] * 2
    message = hook.messages[1]["message"]
    assert "2024-03-03 12:00" in message
    assert "2024-03-03 02:00" not in message
    assert summary.paths.report in message


def test_a_failed_alert_loses_nothing_and_is_tried_again(project, hook):
    hook.status = 500
    summary = project.run(readings(spikes=[50]))
    assert (summary.exit_code, summary.published, summary.unsent_alerts) == (0, True, 1)
    hook.status = 200
    project.run()
    project.run()
    assert titles(hook) == ["d has 1 new outlier"]


def test_a_dry_run_alerts_nobody_and_uses_up_no_news(project, hook):
    project.run(readings(spikes=[50]), dry_run=True)
    assert titles(hook) == []
    project.run()
    assert titles(hook) == ["d has 1 new outlier"]


def test_by_mail(project):
    mails = []

    async def receive(server, session, envelope):
        mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(SimpleNamespace(handle_DATA=receive), "127.0.0.1", port)
    server.start()
    try:
        url = f"mailto://127.0.0.1:{port}?from=outliers@example.org&to=team@example.org"
        summary = project.run(readings(5), fail_if={"rows_below": 100}, top={"notify": url})
    finally:
        server.stop()
    (mail,) = mails
    assert mail["Subject"] == "d failed"
    assert summary.paths.report in mail.get_body().get_content()


def test_a_fault_in_another_column_of_a_flagged_row_is_new(project, hook):
    for spikes in ([], [50]):
        project.run(readings(spikes=[50]).assign(other=readings(seed=1, spikes=spikes)["value"]))
    assert titles(hook) == ["d has 1 new outlier"] * 2
    assert "other at" in hook.messages[1]["message"]


def test_another_reason_for_not_running_is_news(project, hook):
    for text in ("", "", "<html>"):
        project.run(text)
    assert titles(hook) == ["d could not run"] * 2


def test_drift_without_a_gate_is_alerted_and_never_learnt(project, hook):
    for seed, level in enumerate([50] * 3 + [122] * 5):
        summary = project.run(readings(seed=seed, level=level))
    assert (summary.status, summary.drift.state, titles(hook)) == (
        "passed",
        "drifted",
        ["d drifted"],
    )
    assert "median of 'value'" in summary.warnings[0]


@pytest.mark.parametrize("limit", [2000, 600])
def test_missed_alerts_fit_an_address_with_a_size_limit(project, serve_http, limit):
    state = SimpleNamespace(limit=0, sent=0)

    def answer(request):
        fits = len(json.loads(request.body)["message"]) <= state.limit
        state.sent += fits
        return 200 if fits else 400, b"{}"

    project.configure(time="time", top={"notify": f"json://{serve_http(answer)}"})
    for turn in range(12):
        assert project.run(readings(spikes=range(turn, 150, 25))).unsent_alerts
    state.limit = limit
    assert (project.run().unsent_alerts, state.sent) == (0, 1)


def test_each_failed_period_is_named_and_recovered_means_that_none_is_left(project, hook):
    keys = {"time": "time", "check_last": "1D", "fail_if": {"drift": True}, "detectors": []}
    project.configure(top={"notify": [hook.url]}, **keys)
    for count, broken in [(20, []), (22, [20]), (23, [20]), (25, [20, 23]), (26, [23]), (27, [])]:
        project.run(days(count, broken))
    assert titles(hook) == [
        "d failed for Thu 2024-03-21",
        "d failed for Sun 2024-03-24",
        "d recovered",
    ]


def test_a_warning_is_news_once_however_its_counts_change(project, hook):
    rules = [{"name": "small", "expect": "value < 99", "on_fail": "warn"}]
    project.configure(time="time", rules=rules, top={"notify": [hook.url]})
    for data in (readings(spikes=[5, 6]), readings(190, spikes=[5]), readings()):
        project.run(data)
    assert titles(hook) == ["d has 1 new warning and 2 new outliers"]
    assert "Warning: small" in hook.messages[0]["message"]
    assert "Found 2 faults." in hook.messages[0]["message"]


def test_an_alert_links_to_the_report_url(project, hook):
    top = {"notify": [hook.url], "report_url": "https://example.org/data/"}
    project.configure({"a b": {}}, top=top)
    run = project.run(readings(spikes=[5]), name="a b")
    link = f"https://example.org/data/a%20b/runs/{run.run_id}/report.html"
    assert hook.messages[0]["message"].endswith(f"Report: {link}")


@pytest.mark.parametrize("url", ["example.org", "https://me:pw@example.org", "http://a.org/?t=1"])
def test_a_report_url_holds_no_secret(project, url):
    project.configure(top={"report_url": url})
    with pytest.raises(ConfigError, match="report_url: Write it like"):
        project.run()
