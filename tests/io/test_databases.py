import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.config.source import Source
from outlier_core.io.databases import base
from outlier_core.model.errors import OutlierError, TransientError
from outlier_core.stages.load import load
from tests.support import commit, execute

STAGED = [
    "select 1 from information_schema.tables where table_name like 'outliers%'",
    "select 1 from sqlite_master where name like 'outliers%'",
]


@pytest.fixture
def select(opened, cells):
    return lambda url, query: cells(opened(database=url, query=query))


def test_a_table_is_replaced_at_the_commit(opened, stage, publish, select, database):
    place = {"database": database, "table": 'Odd "name"; --'}
    query = 'select * from "Odd ""name""; --"'
    if database.startswith("mysql"):
        query = 'select * from `Odd "name"; --`'
    publish(opened("v\n1\n"), place)
    target = stage(opened("id,v (%),a:b\n007,2.5,x\n"), place)
    assert select(database, query)["v"] == [1]
    commit(target)
    assert select(database, query) == {
        "id": ["007"],
        "v (%)": [2.5],
        "a:b": ["x"],
        "is_outlier": [False],
    }
    assert "s3cret" not in target.location


def test_views_outlive_a_refill(opened, publish, select, database):
    place = {"database": database, "table": "t"}
    publish(opened("v\n1\n"), place)
    execute(database, "create view mine as select v from t")
    publish(opened("v\n2\n3\n"), place)
    assert select(database, "select * from mine") == {"v": [2, 3]}


def test_a_failed_commit_keeps_the_old_rows(opened, stage, publish, select, database):
    place = {"database": database, "table": "t"}
    publish(opened("v\n1\n"), place)
    execute(database, "create unique index once on t (v)")
    target = stage(opened("v\n2\n2\n"), place)
    with pytest.raises(OutlierError, match=r"(?i)unique|duplicate"):
        commit(target)
    assert select(database, "select v from t") == {"v": [1]}
    target.tidy()
    assert not execute(database, STAGED[database.startswith("sqlite")])


def test_a_query_is_plain_text_and_changes_nothing(opened, select, database):
    execute(database, "create table t (a text)", "insert into t values ('x:y')")
    assert select(database, "select a from t where a like '%:y'") == {"a": ["x:y"]}
    assert select(database, "select a from t where 1 = 0") == {"a": []}
    for query in ("delete from t", "select * from absent"):
        with pytest.raises(OutlierError) as error:
            opened(database=database, query=query)
        assert not isinstance(error.value, TransientError) and "s3cret" not in str(error.value)
    assert select(database, "select a from t") == {"a": ["x:y"]}


def test_postgres_types_come_back(opened, publish, select, postgres):
    query = """select 1.25::numeric a, timestamptz '2024-01-02 03:04+00' b, date '2024-01-02' c,
        9007199254740993 d, true e union all select null, null, null, null, null"""
    publish(opened(database=postgres, query=query), {"database": postgres, "table": "public.typed"})
    back = select(postgres, "select a, b, c, d, e from typed")
    moment = datetime(2024, 1, 2, 3, 4, tzinfo=UTC)
    first = [Decimal("1.25"), moment, date(2024, 1, 2), 9007199254740993, True]
    assert list(back.values()) == [[value, None] for value in first]


def test_late_text_in_a_number_column_is_one_bad_cell(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_ROWS", 2)
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("create table t (v)")
        connection.executemany("insert into t values (?)", zip([None, None, 1, 2, 2.5, 3, "x"]))
    snapshot = opened(database=f"sqlite:///{tmp_path}/a.db", query="select v from t")
    table = load(snapshot, Dataset(columns="v"))
    assert table.columns["v"].values[2:6].tolist() == [1, 2, 2.5, 3]
    assert table.unreadable[0].texts == ["x"]


def test_faults(opened, tmp_path, closed_port):
    with pytest.raises(OutlierError, match="no database at"):
        opened(database=f"sqlite:///{tmp_path}/absent.db", query="select 1")
    with pytest.raises(OutlierError, match="pip install pg8000"):
        opened(database=f"postgresql+pg8000://127.0.0.1:{closed_port}/a", query="select 1")
    with pytest.raises(TransientError):
        opened(database=f"postgresql://127.0.0.1:{closed_port}/a", query="select 1")


def test_a_sqlite_path_is_relative_to_the_config(tmp_path):
    keys = {"database": "sqlite:///a.db", "query": "select 1"}
    source = Source.model_validate(keys, context={"folder": tmp_path})
    assert source.database == f"sqlite:///{tmp_path}/a.db"
