"""SQLite, where each cell has a type of its own."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import pyarrow as pa

from ...model import limits
from ...model.deadline import within_deadline
from ...model.window import Window
from ..cells import as_text
from ..mixed import is_mixed, to_values
from .base import Connection
from .writable import OWN_INDEX, TableName, Writable, as_subquery

_CONSTRAINT = r"(?i)\b(primary|unique|not null|default|check|references|collate|strict|as)\b"


class SQLite(Writable):
    driver = "sqlite+pysqlite"
    is_file = True
    holds_mixed = True
    # It has no times, and its own functions read ISO text.
    types: ClassVar = {
        "bool": "BOOLEAN",
        "int": "BIGINT",
        "float": "DOUBLE",
        "binary": "BLOB",
        "text": "TEXT",
    }

    def columns(self, connection: Connection, table: TableName) -> dict[str, str]:
        query = f"SELECT name, type FROM pragma_table_info({self.literal(table.name)})"
        return dict(self.run(connection, query))

    def hazard(self, connection: Connection, table: TableName) -> str | None:
        for kind, name, definition in self._entries(connection, table):
            if kind == "view":
                return "is a view"
            if kind == "trigger" and re.search(r"(?i)\b(insert|delete)\s+on\b", definition):
                return f"has the trigger {name}, which may change other tables"
        return None

    def has_structure(self, connection: Connection, table: TableName) -> bool:
        views = self.run(connection, "SELECT sql FROM sqlite_master WHERE type = 'view'")
        return any(table.name.lower() in view.lower() for (view,) in views) or any(
            re.search(_CONSTRAINT, re.sub('"[^"]*"', "", definition))
            if kind == "table"
            else not name.startswith(OWN_INDEX)
            for kind, name, definition in self._entries(connection, table)
        )

    def within(self, window: Window) -> str:
        since = f"julianday({self.literal(window.literal)})"
        return f"coalesce(julianday({self.quote(window.column)}) >= {since}, 1)"

    def checksum(self, columns: dict[str, str]) -> str:
        # An expression nests at most 1,000 deep.
        cells = " || ".join(f"quote({name})" for name in list(columns)[:900])
        return f"sum(crc32(replace({cells}, 'NULL', '')))"

    def default_schema(self, connection: Connection, name: str) -> str:
        return "main"

    def tables(self, connection: Connection, schema: str) -> list[str]:
        return [name for (name,) in self.run(connection, "SELECT name FROM sqlite_master")]

    def tables_behind(self, connection: Connection, query: str) -> set[TableName]:
        read = set()

        def note(action: int, table: str | None, *_: object) -> int:
            read.add(TableName("main", str(table)))
            return 0

        connection.set_authorizer(note)
        self.run(connection, f"EXPLAIN {query}")
        return read

    def sql_type(self, field: pa.Field) -> str:
        # With no type, SQLite stores each cell as it is given.
        is_declared = b"sqlite" in (field.metadata or {})
        if not is_declared and (is_mixed(field) or pa.types.is_uint64(field.type)):
            return ""
        if pa.types.is_decimal(field.type) and field.type.precision <= 15:
            return "DOUBLE"
        return super().sql_type(field)

    @contextmanager
    def transaction(self, connection: Connection) -> Iterator[None]:
        # Its driver would run CREATE and DROP outside the transaction.
        self.run(connection, "BEGIN IMMEDIATE")
        yield
        connection.commit()

    def _values(self, field: pa.Field, cells: pa.Array) -> list[Any]:
        if not (is_mixed(field) or pa.types.is_uint64(cells.type)):
            return super()._values(field, cells)
        return [
            value if _is_storable(value) else text
            for value, text in zip(
                to_values(field, cells, "."), as_text(cells).to_pylist(), strict=True
            )
        ]

    def _entries(self, connection: Connection, table: TableName) -> list[tuple[Any, ...]]:
        name = self.literal(table.name)
        query = f"SELECT type, name, sql FROM sqlite_master WHERE tbl_name = {name} COLLATE NOCASE"
        return self.run(connection, query)

    def _declared_types(self, connection: Connection, query: str) -> list[str]:
        if not re.match(r"(?is)(\s|--[^\n]*+)*+(select|with)\b", query):
            return []
        self.run(
            connection, f"CREATE TEMP VIEW outliers_query AS SELECT * FROM {as_subquery(query)}"
        )
        return list(self.columns(connection, TableName(None, "outliers_query")).values())

    def _options(self) -> dict[str, Any]:
        return {"timeout": within_deadline(limits.NETWORK_SECONDS), "isolation_level": None}

    @contextmanager
    def _open(self, write: bool) -> Iterator[Connection]:
        with super()._open(write) as connection:
            connection.create_function("crc32", 1, lambda text: zlib.crc32(text.encode()))
            if not write:
                connection.execute("BEGIN")
            yield connection

    def _interrupt(self, connection: Connection) -> None:
        connection.interrupt()


def _is_storable(value: Any) -> bool:
    return (
        -(2**63) <= value < 2**63 if isinstance(value, int) else type(value) in (str, float, bytes)
    )
