"""DuckDB files, through its own driver."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...model import limits
from ...model.deadline import check_deadline
from ...model.errors import ConfigError
from ..cells import as_text
from ..formats.layout import named_fields
from .base import CHUNK_ROWS, Connection
from .writable import OWN_INDEX, TableName, Writable

_READ_AS_TEXT = ("INTERVAL", "TIME WITH TIME ZONE", "HUGEINT", "UHUGEINT", "BIT", "BIGNUM", "UUID")
"""Arrow or Parquet has no type that holds all of their values."""


class DuckDB(Writable):
    driver = "duckdb"
    is_file = True
    types: ClassVar = {
        "bool": "BOOLEAN",
        "int": "BIGINT",
        "float": "DOUBLE",
        "decimal": "DECIMAL({digits},{scale})",
        "zoned": "TIMESTAMPTZ",
        "timestamp": "TIMESTAMP",
        "date": "DATE",
        "time": "TIME",
        "duration": "INTERVAL",
        "binary": "BLOB",
        "text": "VARCHAR",
    }

    def run(self, connection: Connection, statement: str) -> list[tuple[Any, ...]]:
        check_deadline()  # a cursor would be another connection, outside the transaction
        return list(connection.execute(statement).fetchall())

    def columns(self, connection: Connection, table: TableName) -> dict[str, str]:
        return dict(self._catalog(connection, "columns", table, "column_name, data_type"))

    def hazard(self, connection: Connection, table: TableName) -> str | None:
        is_view = self.columns(connection, table) and not self._catalog(connection, "tables", table)
        return "is a view" if is_view else None

    def has_structure(self, connection: Connection, table: TableName) -> bool:
        indexes = self._catalog(connection, "indexes", table, "index_name")
        notes = self._catalog(connection, "columns", table, "coalesce(column_default, comment)")
        notes += self._catalog(connection, "tables", table, "comment")
        return (
            any(not name.startswith(OWN_INDEX) for (name,) in indexes)
            or any(note for (note,) in notes)
            or bool(self._catalog(connection, "constraints", table))
        )

    def checksum(self, columns: dict[str, str]) -> str:
        cells = ", ".join(
            f"epoch_us({name})" if kind == "TIMESTAMP WITH TIME ZONE" else f"{name}::VARCHAR"
            for name, kind in columns.items()
        )
        return f"sum(md5_number_lower(concat_ws('|', {cells})))"

    def default_schema(self, connection: Connection, name: str) -> str:
        return "main"

    def sql_type(self, field: pa.Field) -> str:
        is_plain = field.type == pa.timestamp("ns") and b"duckdb" not in (field.metadata or {})
        return "TIMESTAMP_NS" if is_plain else super().sql_type(field)

    @contextmanager
    def transaction(self, connection: Connection) -> Iterator[None]:
        connection.begin()
        yield
        connection.commit()

    def insert(self, connection: Connection, table: TableName, batch: pa.RecordBatch) -> None:
        cells = [
            as_text(cells) if self.sql_type(field) == "VARCHAR" else cells
            for field, cells in zip(batch.schema, batch.columns, strict=True)
        ]
        connection.register("outliers_batch", pa.table(cells, list(map(str, range(len(cells))))))
        self.run(connection, f"INSERT INTO {self.qualified(table)} FROM outliers_batch")

    def _catalog(
        self, connection: Connection, what: str, table: TableName, columns: str = "1"
    ) -> list[tuple[Any, ...]]:
        schema, name = (self.literal(part.lower()) for part in (table.schema or "main", table.name))
        return self.run(
            connection,
            f"SELECT {columns} FROM duckdb_{what}() "
            f"WHERE lower(schema_name) = {schema} AND lower(table_name) = {name}",
        )

    def _chunks(self, connection: Connection, query: str, folder: Path) -> Iterator[pa.Table]:
        if (result := connection.sql(query)) is None:
            raise ConfigError("The query returns no table. It must be a SELECT.")
        declared = list(map(str, result.types))
        picks = [
            f"#{at}::VARCHAR" if kind in _READ_AS_TEXT else f"#{at}"
            for at, kind in enumerate(declared, 1)
        ]
        reader = result.project(", ".join(picks)).to_arrow_reader(CHUNK_ROWS)
        schema = pa.schema(
            self.with_type(pa.field(named.name, field.type), kind)
            for named, field, kind in zip(
                named_fields(result.columns), reader.schema, declared, strict=True
            )
        )
        yield schema.empty_table()
        for batch in reader:
            yield pa.table(batch.columns, schema=schema)

    @contextmanager
    def _open(self, write: bool) -> Iterator[Connection]:
        import duckdb

        config: dict[str, Any] = {"autoinstall_known_extensions": False, **self.url.query}
        give_up = time.monotonic() + limits.NETWORK_SECONDS
        while True:  # it does not wait for another process that has the file open
            try:
                read_only = bool(self.file) and not write
                connection = duckdb.connect(self.url.database or ":memory:", read_only, config)
                break
            except duckdb.IOException as error:
                if "lock" not in str(error) or time.monotonic() > give_up:
                    raise
                check_deadline()
                time.sleep(0.1)
        with connection:
            yield connection

    def _interrupt(self, connection: Connection) -> None:
        connection.interrupt()
