"""Publishing to real databases changes one table, and keeps every value."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from outlier_core.io.databases import writable_at
from outlier_core.io.databases.writable import TableName
from tests.support import execute, readings

ROWS = "id,value\n" + "".join(f"{at},{10 + at % 3}\n" for at in range(1, 9))


def publish(project, url, data=ROWS, table="t", **keys):
    keys = {"columns": ["value"], "destination": {"database": url, "table": table}} | keys
    return project.run(data, **keys)


def copy(project, url, query="select * from raw", table="t", **keys):
    return publish(project, url, None, table, source={"database": url, "query": query}, **keys)


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "sqlite"])
def test_no_other_table_is_changed(project, fresh, kind):
    url = fresh(kind)
    execute(
        url,
        "create table t (id bigint primary key, value bigint, is_outlier boolean)",
        "insert into t values (1, 1, false)",
        "create table child (id bigint, foreign key (id) references t (id) on delete cascade)",
        "insert into child values (1)",
    )
    summary = publish(project, url, overwrite=True)
    assert execute(url, "select * from child") == [(1,)]
    assert (
        summary.published if kind == "sqlite" else "child with ON DELETE CASCADE" in summary.error
    )


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        (["create table base (id int)", "create view t as select * from base"], "is a view"),
        (["create table t (id int)", "create table heir () inherits (t)"], "child table heir"),
        (
            [
                "create table t (id int)",
                "create function f() returns trigger as 'begin return null; end' language plpgsql",
                "create trigger audit after delete on t execute function f()",
            ],
            "the trigger audit",
        ),
    ],
)
def test_tables_that_reach_others_are_refused(project, fresh, statements, words):
    execute(url := fresh("postgres"), *statements)
    assert words in publish(project, url, overwrite=True).error


def test_zoned_times_do_not_move(project, fresh, monkeypatch):
    monkeypatch.setenv("PYARROW_IGNORE_TIMEZONE", "1")
    url = fresh("postgres") + "?options=-c%20TimeZone=Europe/Berlin"
    hours = "generate_series(timestamptz '2024-10-26 22:00+00', '2024-10-27 03:00+00', '1 hour')"
    execute(url, f"create table raw as select at, 1.5 as value from {hours} at")
    assert copy(project, url, time="at").published
    assert execute(url, "select at from raw except select at from t") == []
    summary = project.run(source={"database": url, "query": "select * from raw"}, time="at")
    assert pd.read_parquet(summary.paths.cleaned)["at"][0] == datetime(2024, 10, 26, 22, tzinfo=UTC)


TYPES = {
    "postgres": {
        "uuid": "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
        "jsonb": """'{"a": [1.10, null]}'""",
        "json": """'"text"'""",
        "integer[]": "'{{1,NULL},{3,4}}'",
        "text[]": r"""'{"a,b","NULL",NULL,"q\"\\",""}'""",
        "smallint[]": "'[0:1]={1,2}'",
        "integer": "null",
        "numeric(12,3)": "1.5",
        "numeric(5,1)": "'NaN'",
        "numeric": "123456789012345678901234567890123456789012345.5",
        "interval": "'1 mon'",
        "interval day to second": "'2 days 03:00:00.5'",
        "timetz": "'10:00+05:30'",
        "time": "'10:00:00.25'",
        "double precision": "'NaN'",
        "real": "0.1",
        "timestamp": "'infinity'",
        "timestamptz": "'2024-01-02 03:04:05.678901+00'",
        "date": "'0044-03-15 BC'",
        "bytea": r"'\x00ff'",
        "varchar(3)": "''",
        "char(3)": "'a'",
        "text": r"E'a\n\"b\",\\.'",
        "inet": "'10.0.0.1/8'",
    },
    "mariadb": {
        "datetime(6)": "'2024-01-02 03:04:05.678901'",
        "time(3)": "'30:00:00.5'",
        "decimal(12,3)": "1.5",
        "int": "null",
        "bigint unsigned": "18446744073709551615",
        "varchar(9)": "'表%s'",
        "blob": "x'00ff'",
        "enum('a','b')": "'b'",
    },
    "duckdb": {
        "uuid": "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
        "interval": "'1 month'",
        "integer[]": "[1, null]",
        "struct(a int)": "{a: 1}",
        "decimal(12,3)": "1.5",
        "hugeint": "'170141183460469231731687303715884105727'",
        "timetz": "'10:00:00+05:30'",
        "timestamptz": "'2024-01-02 03:04:05.678901+00'",
        "integer": "null",
        "double": "'NaN'",
        "blob": r"'\x00\xff'",
    },
    "sqlite": {
        "blob": "x'00ff'",
        "integer": "null",
        "text": "'007'",
        "numeric": "2.5",
        "": "x'01'",
    },
}


@pytest.mark.parametrize("kind", TYPES)
def test_untouched_columns_keep_their_types_and_values(project, fresh, kind):
    url, types = fresh(kind), TYPES[kind]
    columns = ", ".join(f"c{at} {declared}" for at, declared in enumerate(types))
    others = ["null"] * (len(types) - 1) + ["'text'" if kind == "sqlite" else "null"]
    rows = f"(1, {', '.join(types.values())}), (2, {', '.join(others)})"
    execute(url, f"create table raw (value int, {columns})", f"insert into raw values {rows}")
    for _ in range(2):
        summary = copy(project, url)
        assert summary.published, summary.error

    database = writable_at(url)
    with database.connect() as connection:
        before, after = (database.columns(connection, TableName(None, n)) for n in ("raw", "t"))
    assert list(after.items())[:-1] == list(before.items())
    text = "quote({})" if kind == "sqlite" else "hex({})" if kind == "mariadb" else "{}::text"
    cells = ", ".join(map(text.format, before))
    assert execute(url, f"select {cells} from t order by 1") == execute(
        url, f"select {cells} from raw order by 1"
    )


@pytest.mark.parametrize("cell", ["7a", "2.5", "007"])
def test_a_table_with_an_index_is_kept_or_the_run_stops(project, database, cell):
    assert publish(project, database).published
    execute(database, "create unique index once on t (id)")
    summary = publish(project, database, ROWS.replace("\n8,", f"\n{cell},").replace("\n7,", "\n9,"))
    if summary.published:  # SQLite stores any value in any column
        assert (cell,) in execute(database, "select cast(id as text) from t")
    else:
        assert "the column 'id' is" in summary.error
        assert (8,) in execute(database, "select id from t")
    with pytest.raises(Exception, match=r"(?i)unique|duplicate"):
        execute(database, "insert into t (id) values (1)")


def test_a_table_of_the_users_own_types_is_filled(project, database):
    columns = "id integer primary key, value numeric(6,2), is_outlier boolean, note int default 7"
    execute(database, f"create table t ({columns})")
    assert publish(project, database, overwrite=True).published
    assert execute(database, "select id, value, note from t where id = 2") == [(2, 12, 7)]
    assert "no column 'more'" in project.run("id,value,more\n1,2,x\n").error


@pytest.mark.parametrize(
    "statement", ["grant select on t to public", "alter table t enable row level security"]
)
def test_grants_and_row_security_are_kept(project, fresh, statement):
    publish(project, url := fresh("postgres"))
    execute(url, statement)
    assert "does not fit" in publish(project, url, ROWS.replace("\n8,", "\n7a,")).error


def test_a_plain_table_follows_its_source(project, database):
    publish(project, database)
    assert publish(project, database, ROWS.replace("\n8,", "\n7a,")).published


def test_someone_elses_table_is_not_replaced(project, database):
    assert publish(project, database).published
    execute(database, "update t set value = 99 where id = 1")
    assert "not as this dataset's runs left it" in publish(project, database).error
    execute(database, "drop table t", "create table t (mine int)")
    assert publish(project, database).exit_code == 2
    assert publish(project, database, overwrite=True).published


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_long_names_are_refused_and_schemas_are_kept_apart(project, fresh, kind):
    url = fresh(kind)
    assert "too long" in publish(project, url, table="t" * 65).error
    assert "too long" in publish(project, url, f"{'n' * 65},value\nx,1\n").error
    execute(url, "create schema clean", "create table orders as select 1 as value")
    for _ in range(2):
        assert copy(project, url, "select * from orders;", "clean.orders").published
    assert execute(url, "select count(*) from clean.orders") == [(1,)]
    assert "also the source" in copy(project, url, "select * from orders", "orders").error


def test_times_keep_their_fractions(project, database):
    data = readings(5).assign(time=lambda it: it["time"] + pd.Timedelta("1.5ms"))
    assert publish(project, database, data, time="time").published
    assert pd.Timestamp(execute(database, "select min(time) from t")[0][0]) == data["time"][0]


def test_unsafe_databases_are_refused(project, fresh):
    assert "cannot be replaced safely" in publish(project, "oracle://127.0.0.1/x").error
    execute(url := fresh("mariadb"), "create table t (id int) engine MyISAM")
    assert "no transactions" in publish(project, url, overwrite=True).error


@pytest.mark.parametrize(
    ("kind", "lock"), [("postgres", "lock table raw"), ("mariadb", "lock tables raw write")]
)
def test_a_locked_table_ends_at_the_deadline(project, fresh, kind, lock):
    execute(url := fresh(kind), "create table raw as select 1 as value")
    with (database := writable_at(url)).connect() as holder:
        database.run(holder, lock)
        assert "timed out after 1s" in copy(project, url, timeout="1s").error
    assert copy(project, url).published


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_an_endless_query_ends_at_the_deadline(project, fresh, kind):
    execute(url := fresh(kind), "create table raw as select 1 as value")
    query = "with recursive n(i) as (select 1 union all select i from n) select count(*) from n"
    assert "timed out" in project.run(source={"database": url, "query": query}, timeout="1s").error
