"""What a database must be able to do, and to tell, for a table in it to be replaced safely."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from ...model.window import Window
from ..cells import as_text, flat, value_type
from .base import Connection, Database

OWN_INDEX = "outliers_time_"
"""Starts the name of the index that incremental runs make."""


class TableName(NamedTuple):
    schema: str | None
    name: str


class Writable(Database, ABC):
    driver: ClassVar[str]
    types: ClassVar[dict[str, str]]
    """The SQL type for each family of Arrow types. Any other is written as text."""
    text_cast: ClassVar[str] = "TEXT"
    temporary: ClassVar[str] = "TABLE"
    """What DROP must call a temporary table, so that the transaction goes on."""
    placeholder: ClassVar[str] = "?"
    holds_mixed: ClassVar[bool] = False
    """Whether each cell has a type of its own."""

    @abstractmethod
    def columns(self, connection: Connection, table: TableName) -> dict[str, str]:
        """Each column's SQL type. Empty if there is no such table."""

    @abstractmethod
    def hazard(self, connection: Connection, table: TableName) -> str | None:
        """Why refilling the table could change another, or could not be undone."""

    @abstractmethod
    def has_structure(self, connection: Connection, table: TableName) -> bool:
        """Whether making the table again would lose a key, index, default, grant or the like."""

    @abstractmethod
    def checksum(self, columns: dict[str, str]) -> str:
        """An aggregate over these quoted columns, whatever the rows' order and the zone."""

    @abstractmethod
    def default_schema(self, connection: Connection, name: str) -> str:
        """Where a table of this bare name is."""

    def tables(self, connection: Connection, schema: str) -> list[str]:
        query = "SELECT table_name FROM information_schema.tables WHERE table_schema = "
        return [name for (name,) in self.run(connection, query + self.literal(schema))]

    def tables_behind(self, connection: Connection, query: str) -> set[TableName]:
        """The tables that a query reads through views, where the database can tell."""
        return set()

    def is_too_long(self, name: str) -> bool:
        return False

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def qualified(self, table: TableName) -> str:
        return ".".join(self.quote(part) for part in table if part)

    def narrowed(self, query: str, window: Window) -> str:
        column = self.quote(window.column)
        since = self.literal(window.first_day.isoformat() if window.is_text else window.literal)
        return (
            f"SELECT * FROM {as_subquery(query)} AS q WHERE {column} >= {since} OR {column} IS NULL"
        )

    def within(self, window: Window) -> str:
        """A condition that holds for just the window's rows, in a table that runs write."""
        column = self.quote(window.column)
        return f"({column} >= {self.literal(window.literal)} OR {column} IS NULL)"

    def index(self, connection: Connection, table: TableName, column: str, name: str) -> None:
        """Makes a window cheap to find, however long the table grows."""

    def cast(self, column: str, kind: str) -> str:
        """The column as it must be selected to go into one of this type."""
        return column

    def sql_type(self, field: pa.Field) -> str:
        if (declared := (field.metadata or {}).get(self.kind.encode())) is not None:
            return str(declared.decode())
        kind = value_type(field.type)
        digits, scale = max(getattr(kind, "precision", 0), 38), getattr(kind, "scale", 0)
        return self.types.get(family(kind), self.types["text"]).format(digits=digits, scale=scale)

    @contextmanager
    def transaction(self, connection: Connection) -> Iterator[None]:
        yield
        connection.commit()

    def create(self, connection: Connection, table: TableName, schema: pa.Schema) -> None:
        columns = ", ".join(f"{self.quote(field.name)} {self.sql_type(field)}" for field in schema)
        self.run(connection, f"CREATE TABLE {self.qualified(table)} ({columns})")

    def insert(self, connection: Connection, table: TableName, batch: pa.RecordBatch) -> None:
        name = self.qualified(table).replace("%", "%%" if self.placeholder == "%s" else "%")
        places = ", ".join([self.placeholder] * batch.num_columns)
        columns = map(self._values, batch.schema, map(flat, batch.columns))
        with closing(connection.cursor()) as cursor:
            rows = list(zip(*columns, strict=True))
            cursor.executemany(f"INSERT INTO {name} VALUES ({places})", rows)

    def replace(
        self, connection: Connection, old: TableName, new: TableName, ready: Callable[[], None]
    ) -> None:
        """Puts the new table in the old one's place, in one step. Calls `ready` just before."""
        with self.transaction(connection):
            self.run(connection, f"DROP TABLE IF EXISTS {self.qualified(old)}")
            self.run(
                connection, f"ALTER TABLE {self.qualified(new)} RENAME TO {self.quote(old.name)}"
            )
            ready()

    def _values(self, field: pa.Field, cells: pa.Array) -> list[Any]:
        is_text = self.types.get(family(cells.type), self.types["text"]) == self.types["text"]
        return list((as_text(cells) if is_text else cells).to_pylist())


def family(kind: pa.DataType) -> str:
    tests = {
        "bool": pa.types.is_boolean,
        "decimal": lambda kind: pa.types.is_decimal(kind) or pa.types.is_uint64(kind),
        "int": pa.types.is_integer,
        "float": pa.types.is_floating,
        "zoned": lambda kind: getattr(kind, "tz", None),
        "timestamp": pa.types.is_timestamp,
        "date": pa.types.is_date,
        "time": pa.types.is_time,
        "duration": pa.types.is_duration,
        "binary": lambda kind: "binary" in str(kind) and not pa.types.is_nested(kind),
    }
    return next((name for name, test in tests.items() if test(kind)), "text")


def as_subquery(query: str) -> str:
    """In brackets, without a final semicolon, and safe from a final comment."""
    quoted, ending = r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*""", r";(?:\s|--[^\n]*+)*+$"
    return "(\n" + re.sub(f"({quoted})|{ending}", r"\1", query) + "\n)"
