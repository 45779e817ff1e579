import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.support import ROOT, days, readings

NO_FIGURES = {"figures": []}
pytestmark = pytest.mark.filterwarnings("error")


def test_the_daily_taxi_page_has_the_reference_results(report, real_data):
    page = report(
        source=str(real_data / "nyc_taxi.csv"),
        time="timestamp",
        resample={"every": "D"},
        detectors=["tukey", {"method": "zscore", "threshold": 2.5}],
    )
    assert "6 outliers in 215 rows" in page.text
    assert "value is not normal (Lilliefors’ statistic 0.08703, p ≤ 0.001)" in page.text
    for k, flags in {1.3: 11, 1.5: 6, 2: 4, 3: 3}.items():
        assert re.search(rf" {k} (in use )?\d+ {flags} ", page.text)
    assert "2015-01-26 to 2015-01-27" in page.text
    assert "Where detectors disagree" in page.text


def test_normal_data_gets_no_warning_about_zscore(report):
    data = pd.DataFrame({"value": np.random.default_rng(0).normal(size=300)})
    assert "assumes normal data" not in report(data, detectors=["zscore"], report=NO_FIGURES).text


def test_one_cause_is_one_line_and_points_link_to_the_map(report):
    lon, lat = np.random.default_rng(0).normal([[2.44], [6.37]], 0.01, (2, 400))
    lon[::40] = lat[::40] = 0
    lon[7], lat[7] = 3.5, 6.25
    data = pd.DataFrame({"x": lon, "y": lat})
    page = report(data, geo={"lon": "x", "lat": "y"}, detectors=["auto", "geo_mad"])
    assert page.text.count("10 points at 0,0") == 1
    assert "https://www.openstreetmap.org/?mlat=6.250000&amp;mlon=3.500000" in page.source


def spiked(**columns):
    return readings(120, spikes=[30, 31, 90]).assign(**columns)


ODD_NAMES = ["a, b: {c} #'\"", "${HOME}", "null", "007", "東京 / x", ""]
ACCEPTED = {
    "timed": (spiked(), {"time": "time"}),
    "zoned": (spiked(), {"time": {"columns": "time", "timezone": "America/St_Johns"}}),
    "fractions": (spiked(time=pd.date_range("2024", periods=120, freq="1250us")), {"time": "time"}),
    "resampled": (spiked(), {"time": "time", "resample": {"every": "2h"}}),
    "untimed": (spiked(value=lambda it: it["value"] + np.arange(120) / 7), {}),
    "tiny": (spiked(value=lambda it: (it["value"] + np.arange(120) / 7) * 1e-9), {}),
    "keyed": (spiked(id=[f"{n:05}" for n in range(120)]), {"key": "id"}),
    **{
        f"group {name}": (
            pd.concat([spiked(g=name, h=1), readings(120, spikes=[30]).assign(g="other", h=1)]),
            {"time": "time", "group_by": ["g", "h"] if at % 2 == 0 else "g"},
        )
        for at, name in enumerate(ODD_NAMES)
    },
}


@pytest.mark.parametrize(("data", "keys"), ACCEPTED.values(), ids=ACCEPTED)
def test_a_pasted_accept_line_accepts_its_episode_and_no_more(report, project, data, keys):
    page = report(data, columns=["value"], report=NO_FIGURES, **keys)
    config = yaml.safe_load(project.config.read_text())
    entry = yaml.safe_dump(config["defaults"] | config["datasets"]["d"])
    accepted = 0
    for line in page.lines("accept"):
        pasted = re.sub("(?m)^", "    ", entry + line)
        project.config.write_text(f"datasets:\n  d:\n{pasted}\n", encoding="utf-8")
        rows = project.run().accepted_rows
        assert rows, line
        accepted += rows
    assert accepted == page.summary.outlier_rows > 0


def test_a_failed_run_says_why_first(report):
    page = report(spiked(), fail_if={"outlier_share": 0.001}, report=NO_FIGURES)
    assert "failed 1 check (too many outliers), so nothing was published" in page.text
    failed = next(check for check in page.summary.checks if not check.passed)
    assert page.text.index(failed.message) < page.text.index("What was found")


def test_a_run_with_warnings_is_not_green(report):
    rules = [{"name": "small", "expect": "value < 99", "on_fail": "warn"}]
    page = report(spiked(), rules=rules, report=NO_FIGURES)
    assert '<header class="warned">' in page.source
    assert page.text.index(page.summary.warnings[0]) < page.text.index("What was found")


def test_rules_alone_name_rows_by_key_and_say_when_a_list_is_cut(report):
    data = pd.DataFrame({"id": [f"K{n}" for n in range(30)], "mail": ["nope"] * 25 + ["a@b"] * 5})
    rules = [{"name": "has_mail", "expect": "mail like '%@%'"}]
    page = report(data, key="id", detectors=[], rules=rules)
    assert "has_mail , 25 rows: K0 K1" in page.text
    assert all(words in page.text for words in ("and 15 more", "and 20 more", "and 22 more"))


def test_a_failed_check_without_findings_is_not_called_clean(report):
    page = report(readings(), fail_if={"rows_below": 999}, report=NO_FIGURES)
    assert "No value is an outlier" not in page.text


def test_repeated_keys_have_a_page_with_figures(report):
    data = spiked(id=np.arange(120) % 118)
    page = report(data, key="id", time="time", detectors=["auto"])
    assert "2 repeated rows" in page.text


def test_periods_are_a_strip_and_the_failed_one_is_named(report):
    keys = {"time": "time", "check_last": "1D", "fail_if": {"drift": True}, "report": NO_FIGURES}
    report(days(20), **keys)
    page = report(days(23, broken=[21]), **keys)
    assert "for Fri 2024-03-22, so nothing was published" in page.text
    assert 'aria-label="Fri 2024-03-22: failed, 24 rows"' in page.source
    assert len(re.findall('<li class="[a-z]+" title=', page.source)) == 23


def test_the_demo_counts_agree(report):
    keys = {"source": str(ROOT / "configs/data/rides.csv"), "time": "timestamp"}
    daily = report(resample={"every": "D"}, report=NO_FIGURES, **keys).text
    assert "Most outliers are codes" not in daily
    assert "2024-11-29 01:00 to 01:30 2 codes" in daily
    rides = report(detectors=["auto"], clean="interpolate", report=NO_FIGURES, **keys).text
    assert all(it in rides for it in ("changed 5 values", "3 of 4,032", "leaves out 2 changed"))


def test_a_run_that_could_not_start_has_a_page(project):
    summary = project.run(source="absent.csv")
    page = (project.output / "d" / "runs" / summary.run_id / "report.html").read_text()
    assert "d could not run" in page
    assert "absent.csv" in page


@pytest.mark.parametrize(("columns", "groups", "rows"), [(200, 1, 300), (2, 20_000, 200_000)])
def test_a_page_stays_small(report, columns, groups, rows):
    values = np.random.default_rng(0).standard_cauchy((rows, columns))
    data = pd.DataFrame(values).add_prefix("c").assign(g=np.arange(rows) % groups)
    page = report(data, group_by="g")
    assert page.path.stat().st_size < 3_000_000
    assert "with the most outliers" in page.text
    total = len(pd.read_csv(page.folder / "findings.csv", usecols=["row"]))
    assert f"{total:,} findings" in page.text


def test_figures_past_the_size_limit_are_linked(report, monkeypatch):
    monkeypatch.setattr("outlier_core.report.page._MOST_IMAGE_BYTES", 45_000)
    page = report(readings(), time="time")
    assert 0 < page.source.count("<figure") < len(page.figures)
    assert "more figures, as files" in page.text
    assert all(f'href="figures/{name}.png"' in page.source for name in page.figures)


def test_a_run_of_ten_thousand_rows_takes_at_most_400_kb(report):
    values = np.random.default_rng(0).normal(50, 3, (10_000, 2)).round(3)
    values[[500, 4000, 7000], 0] = values[[900, 5000, 9000], 1] = 130
    data = readings(10_000)[["time"]].assign(temperature=values[:, 0], humidity=values[:, 1])
    page = report(data, time="time", detectors=["auto"])
    assert (len(page.figures), page.source.count('alt="Close-up')) == (16, 6)
    assert sum(path.stat().st_size for path in page.folder.rglob("*.*")) <= 400_000


def test_datasets_draw_on_threads_in_a_new_process(project):
    project.write(readings(spikes=[9]))
    kinds = {"a": "series", "b": "map", "c": "boxen", "d": "lag"}
    project.configure({n: {"time": "time", "report": {"figures": kinds[n]}} for n in kinds})
    code = """
import pathlib, sys
from concurrent.futures import ThreadPoolExecutor
from outlier_core.config.file import load_config
from outlier_core.pipeline.run import run_dataset
config = load_config(pathlib.Path(sys.argv[1]))
runs = list(ThreadPoolExecutor(4).map(lambda name: run_dataset(config, name), "abcd"))
assert [(run.error, len(run.paths.figures)) for run in runs] == [(None, n) for n in (1, 0, 1, 1)]
"""
    assert subprocess.run([sys.executable, "-c", code, project.config]).returncode == 0


@pytest.mark.parametrize(("figures", "spikes"), [([], [9]), (["map"], [])])
def test_a_run_that_draws_nothing_needs_no_matplotlib(project, figures, spikes):
    project.write(readings(spikes=spikes))
    project.configure(time="time", report={"figures": figures})
    code = f"""
import pathlib, sys
from outlier_core.config.file import load_config
from outlier_core.pipeline.run import run_dataset
summary = run_dataset(load_config(pathlib.Path(sys.argv[1])), "d")
assert (summary.status, summary.outlier_rows) == ("passed", {len(spikes)})
assert "matplotlib" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code, project.config]).returncode == 0
