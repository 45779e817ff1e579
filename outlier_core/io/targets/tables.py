"""Database tables."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sql

from ...config.dataset import Dataset
from ...model.errors import OutlierError
from ..cells import as_text, flat, value_type
from ..database import connect, shown, sqlite_file
from ..snapshot import Snapshot
from ..writing import typed
from .base import Target

_SIGNATURE = "table"
_INSERT_ROWS = 10_000


class TableTarget(Target):
    """Stages rows in a table of its own, and publishes them in one transaction."""

    def __init__(self, database: str, template: str, day: str) -> None:
        self.database = database
        table = template.replace("{date}", day)
        self.location = f"{shown(database)} table {table}"
        schema, _, self.name = table.rpartition(".")
        self.schema = schema or None
        # Hashes keep the name short, as databases cut long ones.
        self.prefix = f"outliers_staged_{_short_hash(template)}_"

    def signature(self) -> str | None:
        return _SIGNATURE if self.name.lower() in map(str.lower, self._tables()) else None

    def stage(
        self,
        batches: Iterable[pa.RecordBatch],
        source: Snapshot,
        dataset: Dataset,
        run_id: str,
        part: int | None = None,
    ) -> None:
        if path := sqlite_file(self.database):
            path.parent.mkdir(parents=True, exist_ok=True)
        with connect(self.database) as connection, connection.begin():
            table = None
            for batch in typed(batches, source, dataset, None):
                if table is None:
                    columns = [
                        sql.Column(field.name, _sql_type(field.type, connection), key=f"c{at}")
                        for at, field in enumerate(batch.schema)
                    ]
                    table = self._table(self._staged(run_id), *columns)
                    table.drop(connection, checkfirst=True)
                    table.create(connection)
                for start in range(0, len(batch), _INSERT_ROWS):
                    _insert(batch.slice(start, _INSERT_ROWS), table, connection)

    def staged_signature(self, run_id: str) -> str | None:
        return _SIGNATURE if self._staged(run_id) in self._tables() else None

    def commit(self, run_id: str) -> None:
        with connect(self.database) as connection, connection.begin():
            new = self._table(self._staged(run_id), autoload_with=connection)
            old = None
            if sql.inspect(connection).has_table(self.name, self.schema):
                old = self._table(self.name, autoload_with=connection, resolve_fks=False)
            if old is not None and _columns(old) == _columns(new):
                # Refilling the table keeps its views, grants and indexes.
                connection.execute(old.delete())
                connection.execute(old.insert().from_select(new.columns.keys(), new.select()))
                new.drop(connection)
                return
            if old is not None:
                old.drop(connection)
            quote = connection.dialect.identifier_preparer
            rename = f"ALTER TABLE {quote.format_table(new)} RENAME TO {quote.quote(self.name)}"
            connection.exec_driver_sql(rename)

    def discard(self, run_id: str) -> None:
        with suppress(OutlierError):
            self._drop(self._staged(run_id))

    def tidy(self) -> None:
        self._drop(self.prefix)

    def _drop(self, prefix: str) -> None:
        for name in self._tables():
            if name.startswith(prefix):
                with connect(self.database) as connection, connection.begin():
                    self._table(name).drop(connection)

    def _tables(self) -> list[str]:
        if (path := sqlite_file(self.database)) and not path.exists():
            return []  # connecting would create it
        with connect(self.database) as connection:
            inspector = sql.inspect(connection)
            return inspector.get_table_names(self.schema) + inspector.get_view_names(self.schema)

    def _staged(self, run_id: str) -> str:
        return self.prefix + _short_hash(run_id)

    def _table(self, name: str, *columns: sql.Column[Any], **options: Any) -> sql.Table:
        return sql.Table(name, sql.MetaData(), *columns, schema=self.schema, **options)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _columns(table: sql.Table) -> list[tuple[str, str]]:
    return [(column.name, repr(column.type)) for column in table.columns]


def _sql_type(kind: pa.DataType, connection: sql.Connection) -> Any:
    kind, is_sqlite = value_type(kind), connection.dialect.name == "sqlite"
    if pa.types.is_timestamp(kind):  # SQLite has no times, and its own functions read ISO text
        return sql.Text() if is_sqlite else sql.DateTime(timezone=bool(kind.tz))
    if pa.types.is_decimal(kind) or pa.types.is_uint64(kind):
        digits, scale = getattr(kind, "precision", 20), getattr(kind, "scale", 0)
        if is_sqlite:
            return sql.Double() if digits <= 15 else sql.Text()
        return sql.Numeric(max(digits, 38), scale)
    by_test = {
        pa.types.is_boolean: sql.Boolean,
        pa.types.is_integer: sql.BigInteger,
        pa.types.is_floating: sql.Double,
        pa.types.is_date: sql.Date,
        pa.types.is_time: sql.Time,
        pa.types.is_duration: sql.Interval,
        pa.types.is_binary: sql.LargeBinary,
    }
    return next((made for test, made in by_test.items() if test(kind)), sql.Text)()


def _insert(batch: pa.RecordBatch, table: sql.Table, connection: sql.Connection) -> None:
    columns = []
    for cells, column in zip(batch.columns, table.columns, strict=True):
        cells = as_text(cells) if isinstance(column.type, sql.Text) else flat(cells)
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        columns.append(cells.to_pylist())
    keys = table.columns.keys()
    rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    connection.execute(table.insert(), rows)
