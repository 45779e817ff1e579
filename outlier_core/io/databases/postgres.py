"""PostgreSQL. Rows travel both ways by COPY, in its own spelling, which loses nothing."""

import json
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.csv as arrow_csv

from ...model import limits
from ..formats.layout import named_fields
from .base import Connection
from .postgres_types import Column, spelled
from .writable import OWN_INDEX, TableName, Writable, as_subquery

_SPELLINGS = (
    "SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; "
    "SET bytea_output = hex; SET standard_conforming_strings = on"
)
_CANCEL_SECONDS = 5


class Postgres(Writable):
    driver = "postgresql+psycopg"
    extra = "postgres"
    types: ClassVar = {
        "bool": "boolean",
        "int": "bigint",
        "float": "double precision",
        "decimal": "numeric({digits},{scale})",
        "zoned": "timestamptz",
        "timestamp": "timestamp",
        "date": "date",
        "time": "time",
        "duration": "interval",
        "binary": "bytea",
        "text": "text",
    }

    def columns(self, connection: Connection, table: TableName) -> dict[str, str]:
        query = f"""SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
            WHERE attrelid = {self._oid(table)} AND attnum > 0 AND NOT attisdropped
            ORDER BY attnum"""
        return dict(self.run(connection, query))

    def hazard(self, connection: Connection, table: TableName) -> str | None:
        oid = self._oid(table)
        parts = f"(SELECT {oid} UNION SELECT relid FROM pg_partition_tree({oid}))"
        fires_on_insert_or_delete = "tgtype & 12 > 0 AND NOT tgisinternal AND tgenabled <> 'D'"
        reasons = self.run(
            connection,
            f"""SELECT 'is a view or a foreign table' FROM pg_class
            WHERE oid = {oid} AND relkind NOT IN ('r', 'p')
            UNION ALL SELECT 'is referred to by ' || conrelid::regclass || ' with ON DELETE '
                || CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL'
                ELSE 'SET DEFAULT' END
            FROM pg_constraint WHERE confrelid IN {parts} AND conrelid NOT IN {parts}
                AND confdeltype IN ('c', 'n', 'd')
            UNION ALL SELECT 'has the trigger ' || tgname || ', which may change other tables'
            FROM pg_trigger WHERE tgrelid IN {parts} AND {fires_on_insert_or_delete}
            UNION ALL SELECT 'has the rule ' || rulename || ', which may change other tables'
            FROM pg_rewrite WHERE ev_class = {oid} AND ev_type IN ('3', '4')
            UNION ALL SELECT 'shows the rows of its child table ' || inhrelid::regclass
            FROM pg_inherits WHERE inhparent = {oid} AND inhrelid NOT IN {parts}""",
        )
        return reasons[0][0] if reasons else None

    def has_structure(self, connection: Connection, table: TableName) -> bool:
        oid = self._oid(table)
        marks = f"""SELECT 1 FROM pg_depend WHERE refobjid = {oid} AND deptype <> 'i'
                AND objid NOT IN (SELECT oid FROM pg_class WHERE relname LIKE '{OWN_INDEX}%')
            UNION SELECT 1 FROM pg_class WHERE oid = {oid} AND (relacl IS NOT NULL
                OR relrowsecurity OR relispartition OR relkind = 'p' OR reloptions IS NOT NULL
                OR pg_get_userbyid(relowner) <> current_user)
            UNION SELECT 1 FROM pg_attribute
            WHERE attrelid = {oid} AND attnum > 0 AND (attnotnull OR attacl IS NOT NULL)
            UNION SELECT 1 FROM pg_description WHERE objoid = {oid}"""
        return bool(self.run(connection, marks))

    def index(self, connection: Connection, table: TableName, column: str, name: str) -> None:
        target = self.qualified(table)
        [(is_wanted,)] = self.run(
            connection,
            f"""SELECT pg_has_role(relowner, 'USAGE') AND NOT EXISTS (
                SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                WHERE indrelid = pg_class.oid AND attname = {self.literal(column)})
            FROM pg_class WHERE oid = {self.literal(target)}::regclass""",
        )
        if is_wanted:
            self.run(
                connection, f"CREATE INDEX {OWN_INDEX}{name} ON {target} ({self.quote(column)})"
            )
            self.run(connection, f"ANALYZE {target} ({self.quote(column)})")

    def checksum(self, columns: dict[str, str]) -> str:
        cells = ", ".join(
            f"({name} AT TIME ZONE 'UTC')::text"
            if re.fullmatch("timestamp.* with time zone", kind)
            else f"{name}::text"
            for name, kind in columns.items()
        )
        return f"sum(hashtextextended(array_to_string(ARRAY[{cells}], '|'), 0))"

    def default_schema(self, connection: Connection, name: str) -> str:
        oid = self._oid(TableName(None, name))
        owner = f"""SELECT nspname FROM pg_namespace
            WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = {oid})"""
        return str(self.run(connection, f"SELECT coalesce(({owner}), current_schema())")[0][0])

    def tables_behind(self, connection: Connection, query: str) -> set[TableName]:
        def scanned(plan: dict[str, Any]) -> Iterator[TableName]:
            if "Relation Name" in plan:
                yield TableName(plan["Schema"], plan["Relation Name"])
            for step in plan.get("Plans", []):
                yield from scanned(step)

        [(plans,)] = self.run(connection, f"EXPLAIN (VERBOSE, FORMAT JSON) {as_subquery(query)}")
        return set(scanned(plans[0]["Plan"]))

    def is_too_long(self, name: str) -> bool:
        return len(name.encode()) > 63

    def cast(self, column: str, kind: str) -> str:
        return f"CAST({column} AS {kind})"

    def create(self, connection: Connection, table: TableName, schema: pa.Schema) -> None:
        """A type from another database, such as an enum, is written as text where it is unknown."""
        kinds = self.literal(json.dumps([self.sql_type(field) for field in schema]))
        query = f"SELECT to_regtype(value) IS NOT NULL FROM json_array_elements_text({kinds})"
        known = self.run(connection, query)
        fields = (
            f if is_known else f.remove_metadata()
            for f, (is_known,) in zip(schema, known, strict=True)
        )
        super().create(connection, table, pa.schema(fields))

    def insert(self, connection: Connection, table: TableName, batch: pa.RecordBatch) -> None:
        cells = list(map(spelled, batch.schema, batch.columns))
        lines = pa.BufferOutputStream()
        options = arrow_csv.WriteOptions(include_header=False)
        arrow_csv.write_csv(pa.record_batch(cells, batch.schema.names), lines, options)
        statement = f"COPY {self.qualified(table)} FROM STDIN (FORMAT csv)"
        with connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(memoryview(lines.getvalue()))

    def _oid(self, table: TableName) -> str:
        return f"to_regclass({self.literal(self.qualified(table))})"

    def _chunks(self, connection: Connection, query: str, folder: Path) -> Iterator[pa.Table]:
        query, copied = as_subquery(query), folder / "query.csv"
        columns = self._describe(connection, query)
        with (
            copied.open("wb") as file,
            connection.cursor() as cursor,
            cursor.copy(f"COPY {query} TO STDOUT (FORMAT csv)") as copy,
        ):
            file.writelines(copy)

        # A column's type is settled by all of its cells, so the copy is read twice.
        unsettled = [at for at, column in enumerate(columns) if column.depends_on_cells]
        for batch in _read_copy(copied, len(columns), unsettled) if unsettled else ():
            for at, cells in zip(unsettled, batch.columns, strict=True):
                columns[at].observe(cells)
        schema = pa.schema(self.with_type(column.field, column.declared) for column in columns)
        yield schema.empty_table()
        for batch in _read_copy(copied, len(columns), []):
            typed = [it.parse(cells) for it, cells in zip(columns, batch.columns, strict=True)]
            yield pa.table(typed, schema=schema)
        copied.unlink()

    def _describe(self, connection: Connection, query: str) -> list[Column]:
        cursor = connection.execute(f"SELECT * FROM {query} AS q LIMIT 0")
        result, names = cursor.pgresult, named_fields([it.name for it in cursor.description])
        types = (f"format_type({result.ftype(at)}, {result.fmod(at)})" for at in range(len(names)))
        [declared] = self.run(connection, f"SELECT {', '.join(types)}")
        zone = connection.info.timezone
        return [Column(it.name, kind, zone) for it, kind in zip(names, declared, strict=True)]

    def _options(self) -> dict[str, Any]:
        return {"connect_timeout": limits.NETWORK_SECONDS, "client_encoding": "utf8"}

    @contextmanager
    def _open(self, write: bool) -> Iterator[Connection]:
        with super()._open(write) as connection:
            connection.execute(_SPELLINGS)
            yield connection

    def _interrupt(self, connection: Connection) -> None:
        # A server that has stopped answering ignores the request, so the line is cut as well.
        with socket.socket(fileno=socket.dup(connection.fileno())) as line:
            with suppress(Exception):
                connection.cancel_safe(timeout=_CANCEL_SECONDS)
            line.shutdown(socket.SHUT_RDWR)


def _read_copy(path: Path, width: int, wanted: list[int]) -> Iterator[pa.RecordBatch]:
    """The text of the `wanted` columns, or of all."""
    names = list(map(str, range(width)))
    if path.stat().st_size:
        yield from arrow_csv.open_csv(
            path,
            arrow_csv.ReadOptions(column_names=names, block_size=limits.ROW_BYTES),
            arrow_csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=list(map(str, wanted)),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
