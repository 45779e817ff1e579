"""Database tables."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

from ...model.errors import ConfigError, OutlierError, Problem
from ...model.window import Window
from ...model.wording import shorten
from ..cells import cast_or_none
from ..databases import writable_at
from ..databases.base import Connection, is_database_error
from ..databases.writable import TableName
from ..files import first_line
from .base import Target, Typing

_INSERT_ROWS = 50_000


class TableTarget(Target):
    """Stages rows in a table of its own, and publishes them in one transaction."""

    def __init__(self, database: str, template: str, day: str, mode: int) -> None:
        self.database, self.mode = writable_at(database), mode
        table = template.replace("{date}", day)
        self.location = f"{self.database} table {table}"
        schema, _, name = table.rpartition(".")
        self.table = TableName(schema or None, name)
        # Hashes keep the name short, as databases cut long ones.
        self.prefix = f"outliers_staged_{_short_hash(template)}_"

    @property
    def typing(self) -> Typing:
        return "cells" if self.database.holds_mixed else "columns"

    def check(self) -> None:
        self._check_names(filter(None, self.table))
        if self._is_there():
            with self.database.connect() as connection:
                self._check_hazard(connection)

    def signature(self) -> str | None:
        if not self._is_there():
            return None
        with self.database.connect() as connection:
            return self._signature(connection, self.table)

    def has_signature(self, recorded: str | None) -> bool:
        if not (recorded and "@" in recorded and self._is_there()):
            return super().has_signature(recorded)
        since, _, column = recorded.partition("@")[2].partition("@")
        with self.database.connect() as connection:
            return (
                self._signature(
                    connection, self.table, Window(column, datetime.fromisoformat(since))
                )
                == recorded
            )

    def stage(
        self, batches: Iterable[pa.RecordBatch], run_id: str, part: int | None = None
    ) -> None:
        database, staged = self.database, self._staged(run_id)
        is_new = not self._is_there()
        if is_new and database.file:
            database.file.parent.mkdir(parents=True, exist_ok=True)
        with database.connect(write=True) as connection, database.transaction(connection):
            if is_new and database.file:
                database.file.chmod(database.file.stat().st_mode & self.mode)
            for at, batch in enumerate(batches):
                if at == 0:
                    self._check_names(batch.schema.names)
                    database.run(connection, f"DROP TABLE IF EXISTS {database.qualified(staged)}")
                    database.create(connection, staged, batch.schema)
                self._check_times(batch)
                for start in range(0, len(batch), _INSERT_ROWS):
                    database.insert(connection, staged, batch.slice(start, _INSERT_ROWS))

    def commit(self, run_id: str, record: Callable[[str], None]) -> None:
        database, staged = self.database, self._staged(run_id)
        with database.connect(write=True) as connection:
            self._check_hazard(connection)
            old, new = (database.columns(connection, table) for table in (self.table, staged))
            is_same = list(old.items()) == list(new.items())
            if old and (is_same or self.replaces or database.has_structure(connection, self.table)):
                with database.transaction(connection):
                    self._refill(connection, staged, old, new)
                    self._index(connection, self.table, run_id)
                    record(str(self._signature(connection, self.table, self.signs)))
            else:
                self._index(connection, staged, run_id)
                signature = str(self._signature(connection, staged, self.signs))
                database.replace(connection, self.table, staged, lambda: record(signature))
        self.discard(run_id)

    def discard(self, run_id: str) -> None:
        with suppress(OutlierError):
            self._drop(self._staged(run_id).name)

    def tidy(self) -> None:
        self._drop(self.prefix)

    def _refill(
        self, connection: Connection, staged: TableName, old: dict[str, str], new: dict[str, str]
    ) -> None:
        """Keeps the table itself, and with it its types, keys, indexes, views and grants."""
        database, places = self.database, {name.casefold(): name for name in old}
        cells = {}
        for name, kind in new.items():
            if (place := name if name in old else places.get(name.casefold())) is None:
                raise self._misfit(f"it has no column '{name}'. Add that column")
            cells[database.quote(place)] = database.cast(database.quote(name), old[place])
            if kind != old[place]:
                self._check_fit(connection, staged, name, kind, old[place])
        table, rows = database.qualified(self.table), database.qualified(staged)
        where = f" WHERE {database.within(self.replaces)}" if self.replaces else ""
        database.run(connection, f"DELETE FROM {table}{where}")
        names, picks = ", ".join(cells), ", ".join(cells.values())
        database.run(connection, f"INSERT INTO {table} ({names}) SELECT {picks} FROM {rows}")
        counts = f"SELECT (SELECT count(*) FROM {table}{where}), (SELECT count(*) FROM {rows})"
        [(held, given)] = database.run(connection, counts)
        if held != given:
            raise self._misfit(f"it kept {held:,} of {given:,} rows. Check its keys and policies")

    def _index(self, connection: Connection, table: TableName, run_id: str) -> None:
        if self.signs:
            self.database.index(
                connection, table, self.signs.column, _short_hash(self.location + run_id)
            )

    def _check_fit(
        self, connection: Connection, staged: TableName, name: str, kind: str, wanted: str
    ) -> None:
        """Databases round and cut values to fit a type, so a scratch table tries them first."""
        database, column = self.database, self.database.quote(name)
        advice = f"the column '{name}' is {wanted}, and {{}}. Fix the data, or alter the column"
        before, after = (f"CAST({side} AS {database.text_cast})" for side in "ab")
        try:
            database.run(connection, f"CREATE TEMPORARY TABLE outliers_fit (a {kind}, b {wanted})")
            database.run(
                connection,
                f"INSERT INTO outliers_fit SELECT {column}, {database.cast(column, wanted)} "
                f"FROM {database.qualified(staged)}",
            )
        except Exception as error:
            if not is_database_error(error):
                raise
            raise self._misfit(
                advice.replace("{}", f"a value does not fit ({first_line(error)})")
            ) from None
        respelled = f"SELECT a, b FROM outliers_fit WHERE {before} <> {after}"
        for given, stored in database.run(connection, respelled):
            if not _is_kept(given, stored):
                change = f"{shorten(str(given))} would become {shorten(str(stored))}"
                raise self._misfit(advice.replace("{}", change))
        database.run(connection, f"DROP {database.temporary} outliers_fit")

    def _misfit(self, why: str) -> OutlierError:
        return OutlierError(
            f"The output does not fit {self.location}: {why}. The table is as it was, because "
            "making it again would lose its keys, indexes or grants."
        )

    def _check_hazard(self, connection: Connection) -> None:
        if why := self.database.hazard(connection, self.table):
            message = (
                f"{self.location} {why}. A run replaces all its rows, so choose another table."
            )
            raise ConfigError(Problem(("destination",), message))

    def _check_names(self, names: Iterable[str]) -> None:
        for name in filter(self.database.is_too_long, names):
            message = f"The name '{name}' is too long for {self.database.kind}. Shorten it."
            raise ConfigError(Problem(("destination",), message))

    def _check_times(self, batch: pa.RecordBatch) -> None:
        for field, cells in zip(batch.schema, batch.columns, strict=True):
            if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
                is_kept = self.database.sql_type(field) in ("TEXT", "TIMESTAMP_NS")
                if not is_kept and cast_or_none(cells, pa.timestamp("us", field.type.tz)) is None:
                    raise OutlierError(
                        f"'{field.name}' has nanoseconds, which {self.database.kind} would round. "
                        "Write Parquet instead."
                    )

    def _signature(
        self, connection: Connection, table: TableName, window: Window | None = None
    ) -> str | None:
        database = self.database
        if not (columns := database.columns(connection, table)):
            return None
        checksum = database.checksum({database.quote(name): kind for name, kind in columns.items()})
        query = f"SELECT count(*), {checksum} FROM {database.qualified(table)}"
        scope = ""
        if window and window.column in columns:
            query, scope = (
                f"{query} WHERE {database.within(window)}",
                f"@{window.literal}@{window.column}",
            )
        return "{}:{}".format(*database.run(connection, query)[0]) + scope

    def _drop(self, prefix: str) -> None:
        if not self._is_there():
            return
        database = self.database
        with database.connect(write=True) as connection:
            schema = self.table.schema or database.default_schema(connection, prefix)
            for name in database.tables(connection, schema):
                if name.startswith(prefix):
                    with database.transaction(connection):
                        table = database.qualified(TableName(schema, name))
                        database.run(connection, f"DROP TABLE {table}")

    def _is_there(self) -> bool:
        """Connecting to a database's file would create it."""
        return not self.database.file or self.database.file.exists()

    def _staged(self, run_id: str) -> TableName:
        return self.table._replace(name=self.prefix + _short_hash(run_id))


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _is_kept(given: Any, stored: Any) -> bool:
    """Whether a value in another type still says the same."""
    if isinstance(given, str) and isinstance(stored, UUID | dict | list | bool):
        return True  # text that the database has parsed
    if isinstance(given, datetime) and isinstance(stored, datetime) and not given.tzinfo:
        stored = stored.replace(tzinfo=None)  # it is taken to be on the database's clock
    return _plain(given) == _plain(stored)


def _plain(value: Any) -> str:
    if isinstance(value, int | float | Decimal):
        digits = f"{Decimal(str(int(value) if isinstance(value, bool) else value)):f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return str(datetime.combine(value, time()) if type(value) is date else value)
