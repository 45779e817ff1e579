import pickle
from datetime import date

import pyarrow.parquet as pq
import pytest

from outlier_core.config.source import Destination, Source
from outlier_core.io.collisions import collides
from outlier_core.io.destinations import target_of
from outlier_core.io.snapshot import Dialect
from outlier_core.model.errors import ConfigError, OutlierError
from tests.support import commit, execute


def test_nothing_shows_before_the_commit(opened, stage, tmp_path):
    (out := tmp_path / "out").mkdir()
    (path := out / "2024-05-06.csv").write_text("old")
    path.chmod(0o640)
    target = pickle.loads(pickle.dumps(stage(opened("v\n1\n"), out / "{date}.csv")))
    assert path.read_text() == "old"
    assert target.signature() != commit(target) == target.signature()
    assert path.read_text() == "v,is_outlier\n1,false\n"
    assert (list(out.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o640)


def test_leftovers_of_any_day_are_tidied_and_no_others(opened, stage, tmp_path):
    source, out = opened("v\n1\n"), tmp_path / "out [1]"
    stage(source, out / "{date}" / "a.csv", day=date(2020, 1, 1))
    other = stage(source, out / "{date}" / "a.csv.gz")
    target = stage(source, out / "{date}" / "a.csv", run="r2")
    target.tidy()
    assert len(list(out.glob("*/.*"))) == 1
    other.discard("r1")
    assert not list(out.glob("*/.*"))


def test_a_file_and_a_folder_replace_each_other(opened, stage, publish, tmp_path):
    source, path = opened("v\n1\n"), tmp_path / "out" / "a.parquet"
    publish(source, path)
    for parts in ([0, 1, 1, 2], [0], [None]):
        for part in parts:
            target = stage(source, path, part=part)
        promised = commit(target)
        assert (len(pq.read_table(path)), target.signature()) == (len(set(parts)), promised)
        assert list(path.parent.iterdir()) == [path]


def test_a_folder_of_other_files_is_never_replaced(opened, publish, tmp_path):
    with pytest.raises(OutlierError, match=r"holds data\.csv"):
        publish(opened("v\n1\n"), {"path": tmp_path, "format": "parquet", "overwrite": True})


def test_a_link_is_written_through(opened, publish, tmp_path):
    (tmp_path / "latest.csv").symlink_to(tmp_path / "real.csv")
    publish(opened("v\n1\n"), tmp_path / "latest.csv")
    assert (tmp_path / "latest.csv").is_symlink() and (tmp_path / "real.csv").exists()


@pytest.mark.parametrize(
    "path", ["a.docx", "a", "a.xls", "a.parquet.gz", "https://x.invalid/a.csv"]
)
def test_unwritable_names_are_refused(path):
    with pytest.raises(ConfigError) as error:
        target_of(Destination(path=path), Dialect("csv", ".csv"), date.today())
    assert error.value.problems[0].key == ("destination",)


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        ("in/a.csv", "in/../in/a.csv", True),
        ("link/a.csv", "in/a.csv", True),
        ("link/new.csv", "in/*.csv", True),
        ("in/new.csv", "link/*.csv", True),
        ("in/new.csv", "in", True),
        ("in/x/y/new.csv", "in/**/*.csv", True),
        ("in/{date}.csv", "in/2031-02-03.csv", True),
        ("in/{date}.csv", "in/2031-02-*.csv", True),
        ("in/t.parquet", "in/t.parquet/part-1.parquet", True),
        ("in/new.parquet", "in/*.csv", False),
        ("in/out/new.csv", "in/*.csv", False),
        ("in/out/new.csv", "in", False),
        ("in/{date}.csv", "in/raw-*.csv", False),
    ],
)
def test_colliding_files(tmp_path, written, read, expected):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").touch()
    (tmp_path / "link").symlink_to(tmp_path / "in")
    assert collides(Destination(path=tmp_path / written), Source(path=tmp_path / read)) == expected


@pytest.mark.parametrize(
    ("table", "query", "expected"),
    [
        ("rides", 'select * from public."Rides" r', True),
        ("public.rides", "select * from a join rides using (id)", True),
        ("rides_{date}", 'select * from "rides_2024-01-01"', True),
        ("rides_clean", "select * from rides", False),
        ("rides", "select * from rides_raw where kind = 'rides'", False),
        ("clean.rides", "select * from raw.rides", False),
        ("clean.rides", "select * from rides", False),
        ("rides", "select * from recent", True),
    ],
)
def test_colliding_tables(fresh, table, query, expected):
    url = fresh("postgres")
    execute(url, "create table rides (id int)", "create view recent as select * from rides")
    destination = Destination(database=url.replace("127.0.0.1", "localhost"), table=table)
    assert collides(destination, Source(database=url, query=query)) == expected
    assert not collides(destination, Source(database=f"{url}_other", query=query))


def test_colliding_urls_and_database_files(tmp_path):
    assert collides(Destination(path="s3://b/in/{date}.csv"), Source(path="s3://b/in/*.csv"))
    assert collides(Destination(path="s3a://b/in/a.csv"), Source(path="s3://b/in/a.csv"))
    assert not collides(Destination(path="s3://b/out/a.csv"), Source(path="s3://b/in/*.csv"))
    database = Source(database=f"sqlite:///{tmp_path}/a.db", query="select 1")
    assert collides(Destination(path=tmp_path / "a.db", format="csv"), database)
