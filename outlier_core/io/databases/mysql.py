"""MySQL and MariaDB. Their changes of schema commit at once, so tables are swapped by a rename."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from ...model import limits
from ...model.errors import OutlierError
from ...model.window import Window
from .base import Connection, is_database_error
from .writable import OWN_INDEX, TableName, Writable, as_subquery


class MySQL(Writable):
    driver = "mysql+pymysql"
    extra = "mysql"
    text_cast = "CHAR"
    temporary = "TEMPORARY TABLE"
    placeholder = "%s"
    # Its zoned type ends in 2038, so zoned times are written in UTC.
    types: ClassVar = {
        "bool": "BOOLEAN",
        "int": "BIGINT",
        "float": "DOUBLE",
        "decimal": "DECIMAL({digits},{scale})",
        "zoned": "DATETIME(6)",
        "timestamp": "DATETIME(6)",
        "date": "DATE",
        "time": "TIME(6)",
        "duration": "TIME(6)",
        "binary": "LONGBLOB",
        "text": "LONGTEXT CHARACTER SET utf8mb4",
    }

    @property
    def identity(self) -> tuple[object, ...]:
        """A query can name the tables of every database on the server."""
        return super().identity[:-1]

    def columns(self, connection: Connection, table: TableName) -> dict[str, str]:
        columns = "column_name, column_type, ordinal_position"
        rows = self._catalog(connection, "columns", table, columns)
        return {name: kind for name, kind, _ in sorted(rows, key=lambda row: row[2])}

    def hazard(self, connection: Connection, table: TableName) -> str | None:
        for (engine,) in self._catalog(connection, "tables", table, "engine"):
            if engine != "InnoDB":
                return f"uses {engine}, which has no transactions" if engine else "is a view"
        schema, name = self._literals(table)
        reasons = self.run(
            connection,
            f"""SELECT concat('is referred to by ', table_name, ' with ON DELETE ', delete_rule)
            FROM information_schema.referential_constraints
            WHERE unique_constraint_schema = {schema} AND referenced_table_name = {name}
                AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')
            UNION SELECT concat('has the trigger ', trigger_name, ', which may change other tables')
            FROM information_schema.triggers
            WHERE event_object_schema = {schema} AND event_object_table = {name}
                AND event_manipulation <> 'UPDATE'""",
        )
        return reasons[0][0] if reasons else None

    def has_structure(self, connection: Connection, table: TableName) -> bool:
        """Grants and views go by a table's name, and so outlast it."""
        indexes = self._catalog(connection, "statistics", table, "index_name")
        marks = "is_nullable = 'NO' OR nullif(column_default, 'NULL') IS NOT NULL "
        marks += "OR column_comment <> '' OR extra <> ''"
        marked = self._catalog(connection, "columns", table, marks)
        marked += self._catalog(
            connection, "tables", table, "table_comment <> '' OR create_options <> ''"
        )
        return (
            any(not name.startswith(OWN_INDEX) for (name,) in indexes)
            or any(mark for (mark,) in marked)
            or bool(self._catalog(connection, "table_constraints", table))
        )

    def within(self, window: Window) -> str:
        # Zoned times are written in UTC.
        since = window.since.astimezone(UTC) if window.since.tzinfo else window.since
        return super().within(Window(window.column, since.replace(tzinfo=None)))

    def checksum(self, columns: dict[str, str]) -> str:
        cells = ", ".join(f"CAST({name} AS BINARY)" for name in columns)
        return f"sum(crc32(concat_ws('|', {cells})))"

    def default_schema(self, connection: Connection, name: str) -> str:
        return self.url.database or ""

    def is_too_long(self, name: str) -> bool:
        return len(name) > 64

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def literal(self, text: str) -> str:
        return super().literal(text.replace("\\", "\\\\"))

    def replace(
        self, connection: Connection, old: TableName, new: TableName, ready: Callable[[], None]
    ) -> None:
        place, fresh = self.qualified(old), self.qualified(new)
        aside = self.qualified(new._replace(name=f"{new.name}_old"))
        moves = [f"{place} TO {aside}"] if self.columns(connection, old) else []
        ready()
        self.run(connection, f"RENAME TABLE {', '.join([*moves, f'{fresh} TO {place}'])}")

    def _values(self, field: pa.Field, cells: pa.Array) -> list[Any]:
        if pa.types.is_floating(cells.type):
            if pc.any(pc.is_inf(cells)).as_py():
                raise OutlierError(
                    f"'{field.name}' holds an infinity, which MySQL cannot store. "
                    "Blank it with clean: {by_cause: {invalid: blank}}."
                )
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        if getattr(cells.type, "tz", None):
            cells = cells.cast(pa.timestamp(cells.type.unit))
        return super()._values(field, cells)

    def _literals(self, table: TableName) -> tuple[str, str]:
        return self.literal(table.schema or self.url.database or ""), self.literal(table.name)

    def _catalog(
        self, connection: Connection, view: str, table: TableName, columns: str = "1"
    ) -> list[tuple[Any, ...]]:
        schema, name = self._literals(table)
        where = f"table_schema = {schema} AND table_name = {name}"
        return self.run(
            connection, f"SELECT {columns} FROM information_schema.{view} WHERE {where}"
        )

    def _declared_types(self, connection: Connection, query: str) -> list[str]:
        empty = f"SELECT * FROM {as_subquery(query)} AS q LIMIT 0"
        try:
            self.run(connection, f"CREATE TEMPORARY TABLE outliers_query {empty}")
        except Exception as error:
            if not is_database_error(error):
                raise
            return []  # a user who may only read
        return [column[1] for column in self.run(connection, "SHOW COLUMNS FROM outliers_query")]

    def _options(self) -> dict[str, Any]:
        from pymysql.cursors import SSCursor

        return {"connect_timeout": limits.NETWORK_SECONDS, "cursorclass": SSCursor}

    @contextmanager
    def _open(self, write: bool) -> Iterator[Connection]:
        with super()._open(write) as connection:
            if write:  # otherwise it may cut a value to fit, and say nothing
                settings = "sql_mode = 'STRICT_ALL_TABLES', default_storage_engine = InnoDB"
                self.run(connection, f"SET {settings}")
            yield connection

    def _interrupt(self, connection: Connection) -> None:
        with super()._open(False) as other, closing(other.cursor()) as cursor:
            cursor.execute(f"KILL {connection.thread_id()}")
