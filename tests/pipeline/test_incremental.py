"""Runs that read and write only the periods that may have changed."""

import random
import shutil
import subprocess
import sys
import time

import pandas as pd
import pyarrow as pa
import pytest

from outlier_core.config.source import Destination
from outlier_core.io.destinations import target_of
from outlier_core.io.snapshot import Dialect
from tests.support import ROOT, execute, orders

TABLE = orders(30, a_day=60)
TABLE.loc[TABLE.id % 97 == 0, "price"] = -9999
DATES = TABLE.time.dt.normalize()
KEYS = {
    "time": "time",
    "key": ["id"],
    "check_last": "1D",
    "incremental": True,
    "detectors": ["auto"],
    "clean": "blank",
}


def night(until):
    """One row in ten arrives two days late."""
    return TABLE[DATES + pd.to_timedelta(2 * (TABLE.id % 10 == 3), "D") <= until]


def fill(url, table):
    target = target_of(
        Destination(database=url, table="orders"),
        Dialect("parquet", ".parquet"),
        pd.Timestamp.now().date(),
    )
    target.stage(pa.Table.from_pandas(table, preserve_index=False).to_batches(), "r")
    target.commit("r", lambda _: None)


def in_database(url):
    return {
        "source": {"database": url, "query": "SELECT * FROM orders;"},
        "destination": {"database": url, "table": "clean"},
    }


def is_partial(summary):
    assert summary.published, summary.error
    return any(note.startswith("An incremental run") for note in summary.notes)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_nights_in_a_database_publish_what_one_full_run_does(project, database, zone):
    project.configure(**KEYS, **in_database(database))
    for at, until in enumerate(pd.date_range("2024-03-27", "2024-04-02")):
        table = night(until)
        fill(database, table.assign(time=table.time.dt.tz_localize(zone)))
        summary = project.run()
        assert is_partial(summary) == bool(at)
        assert not at or summary.rows_read < len(table) / 3
    published = execute(database, "SELECT * FROM clean ORDER BY id")
    assert not is_partial(project.run(**KEYS | {"incremental": False}, **in_database(database)))
    assert execute(database, "SELECT * FROM clean ORDER BY id") == published
    assert len(published) == len(table)


def test_row_groups_before_the_window_stay_unread(project):
    project.configure(source="t.parquet", **KEYS | {"clean": "interpolate"})
    for until in pd.date_range("2024-03-27", "2024-04-02"):
        night(until).to_parquet(project.folder / "t.parquet", row_group_size=100, index=False)
        summary = project.run()
    assert is_partial(summary)
    assert summary.rows_read < len(TABLE) / 3
    published = pd.read_parquet(summary.paths.cleaned)
    (full,) = project.summaries("run", project.config, "--full")
    assert full["rows_read"] == len(published)
    pd.testing.assert_frame_equal(pd.read_parquet(summary.paths.cleaned), published)


def test_folders_before_the_window_stay_unopened(project):
    TABLE.assign(date=DATES.astype(str)).to_parquet(
        project.folder / "t.parquet", partition_cols=["date"]
    )
    project.run(source="t.parquet", **KEYS)
    next((project.folder / "t.parquet/date=2024-03-05").iterdir()).write_text("damaged")
    summary = project.run()
    assert is_partial(summary)
    assert len(pd.read_parquet(summary.paths.cleaned)) == len(TABLE)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda it: it.configure(source="t.parquet", **KEYS | {"clean": "drop"}), "the config"),
        (lambda it: (it.output / "d/.context.arrow").unlink(), "no earlier run"),
        (lambda it: (it.output / "d/cleaned.parquet").unlink(), "the destination is not"),
        (lambda it: it.write(TABLE.assign(extra="x"), "t.parquet"), "columns have changed"),
        (lambda it: (it.write(TABLE), it.configure(**KEYS)), "only a query or Parquet"),
    ],
)
def test_a_full_run_says_why(project, change, words):
    project.write(TABLE, "t.parquet")
    project.run(source="t.parquet", **KEYS)
    change(project)
    summary = project.run()
    assert summary.rows_written > 0.9 * len(TABLE)
    assert any(it.startswith("A full run") and words in it for it in summary.notes)


def test_a_failed_day_is_read_until_it_is_mended(project):
    project.configure(source="t.parquet", **KEYS, fail_if={"drift": True})
    cents = TABLE.assign(price=TABLE.price.mask(DATES == "2024-03-26", TABLE.price * 100))
    for until in pd.date_range("2024-03-25", "2024-04-02"):
        project.write(cents[until >= DATES], "t.parquet")
        assert project.run().published == (until.day == 25)
    project.write(TABLE, "t.parquet")
    summary = project.run()
    assert is_partial(summary)
    assert pd.read_parquet(summary.paths.cleaned).id.tolist() == TABLE.id.tolist()


def test_random_kills_leave_the_destination_whole(project, fresh):
    url, chance = fresh("postgres"), random.Random(0)
    project.configure(**KEYS, **in_database(url))
    script = "from outlier_core.config.file import load_config; "
    script += "from outlier_core.pipeline.run import run_dataset; "
    script += "print(flush=True); run_dataset(load_config('config.yaml'), 'd')"
    whole, seconds = set(), 0
    for at, until in enumerate(pd.date_range("2024-03-25", "2024-04-02")):
        fill(url, night(until))
        whole.add(len(night(until)))
        with subprocess.Popen(
            [sys.executable, "-c", script], cwd=project.folder, stdout=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            started = time.monotonic()
            if at:
                time.sleep(chance.uniform(0.5, 1.1) * seconds)
                process.kill()
            else:
                process.wait()
                seconds = time.monotonic() - started
        [(rows, ids)] = execute(url, "SELECT count(*), count(DISTINCT id) FROM clean")
        assert rows == ids and rows in whole
    assert is_partial(project.run())
    assert execute(url, "SELECT count(*) FROM clean") == [(max(whole),)]


def test_the_example_does_what_its_comments_say(project):
    shutil.copytree(ROOT / "configs", project.folder / "configs")
    project.config, project.output = (
        project.folder / "configs/growing.yaml",
        project.folder / "reports",
    )
    first = project.run(name="orders")
    assert [it.label for it in first.periods if it.status == "failed"] == ["Tue 2024-10-08"]
    project.command("accept", project.config)
    assert project.run(name="orders").dropped_rows == 1
    assert is_partial(project.run(name="orders"))
