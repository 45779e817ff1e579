"""Connects to any database, and spools a query's rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sql

from ...model.deadline import check_deadline, interrupted_by
from ...model.errors import ConfigError, OutlierError, TransientError
from ...model.secrets import redact
from ...model.window import Window
from ..files import File, first_line, install_hint
from ..formats.layout import named_fields
from ..mixed import to_column, to_table

Connection = Any
"""A DB-API connection."""

CHUNK_ROWS = 50_000
_TRANSIENT_WORDS = (
    *("connection refused", "can't connect", "timeout", "timed out", "temporary failure"),
    *("closed the connection", "lost connection", "terminating connection", "gone away"),
    *("starting up", "shutting down", "too many conn", "too many clients", "deadlock"),
    *("could not serialize", "is locked", "could not set lock"),
)


class Database:
    extra: ClassVar[str | None] = None
    """The package's extra that installs the driver."""
    is_file: ClassVar[bool] = False

    def __init__(self, url: sql.URL) -> None:
        self.url, self.kind = url, url.get_backend_name()

    def __str__(self) -> str:
        """The URL without its user, password or options."""
        port = f":{self.url.port}" if self.url.port else ""
        return f"{self.kind}://{self.url.host or ''}{port}/{self.url.database or ''}"

    @property
    def file(self) -> Path | None:
        name = self.url.database or ":memory:"
        return Path(name) if self.is_file and not name.startswith((":memory:", "file:")) else None

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two URLs that reach the same tables, whatever their user and driver."""
        if self.file:
            return (self.file.resolve(),)
        url = self.url
        host = "localhost" if url.host in (None, "127.0.0.1", "::1") else str(url.host).lower()
        return self.kind, host, None if url.port in (5432, 3306, 1433) else url.port, url.database

    @contextmanager
    def connect(self, *, write: bool = False) -> Iterator[Connection]:
        """A connection whose faults become our errors. What is not committed is rolled back."""
        try:
            with (
                self._open(write) as connection,
                interrupted_by(lambda: self._interrupt(connection)),
            ):
                yield connection
        except ImportError as error:
            how = install_hint(self.extra) if self.extra else f"Run: pip install {error.name}"
            raise OutlierError(f"{self.kind} needs a driver. {how}") from None
        except sql.exc.NoSuchModuleError:
            raise ConfigError(
                f"'{self.url.drivername}' is no installed kind of database."
            ) from None
        except Exception as error:
            if not is_database_error(error):
                raise
            check_deadline()
            cause = getattr(error, "orig", None) or error
            is_transient = any(word in first_line(cause).lower() for word in _TRANSIENT_WORDS)
            kind = TransientError if is_transient else OutlierError
            raise kind(redact(f"The database {self} failed: {first_line(cause)}")) from None

    def run(self, connection: Connection, statement: str) -> list[tuple[Any, ...]]:
        check_deadline()
        with closing(connection.cursor()) as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def spool(self, query: str, folder: Path) -> list[File]:
        """Runs the query once, and keeps its rows as Parquet files. Nothing is committed."""
        if self.file and not self.file.exists():
            raise OutlierError(f"There is no database at {self.file}.")
        files: list[File] = []
        with self.connect() as connection:
            for table in self._chunks(connection, query, folder):
                check_deadline()
                files.append(File(folder / f"query-{len(files)}", "the query"))
                pq.write_table(table, files[-1].path, compression="none", use_dictionary=False)
        return files

    def _chunks(self, connection: Connection, query: str, folder: Path) -> Iterator[pa.Table]:
        """At least one table of the query's rows."""
        declared = self._declared_types(connection, query)
        cursor = connection.cursor()
        cursor.execute(query)
        if not cursor.description:
            raise ConfigError("The query returns no table. It must be a SELECT.")
        names = [field.name for field in named_fields([column[0] for column in cursor.description])]
        rows = cursor.fetchmany(CHUNK_ROWS)
        while True:
            columns = list(
                map(to_column, names, list(zip(*rows, strict=True)) or [()] * len(names))
            )
            for at, kind in enumerate(declared):
                columns[at] = self.with_type(columns[at][0], kind), columns[at][1]
            yield to_table(columns)
            if not (rows := cursor.fetchmany(CHUNK_ROWS)):
                return

    def narrowed(self, query: str, window: Window) -> str:
        """The query with a filter on its time, where this database's SQL is known."""
        return query

    def with_type(self, field: pa.Field, declared: str) -> pa.Field:
        """Notes a column's type, so that a table in the same kind of database gets it back."""
        return field.with_metadata((field.metadata or {}) | {self.kind.encode(): declared})

    def _declared_types(self, connection: Connection, query: str) -> list[str]:
        return []

    def _options(self) -> dict[str, Any]:
        """For the driver's `connect`."""
        return {}

    @contextmanager
    def _open(self, write: bool) -> Iterator[Connection]:
        options = {key: it for key, it in self._options().items() if key not in self.url.query}
        engine = sql.create_engine(self.url, connect_args=options, poolclass=sql.NullPool)
        with closing(engine.raw_connection()) as pooled:
            yield pooled.driver_connection

    def _interrupt(self, connection: Connection) -> None:
        """Ends the running statement, from another thread."""
        getattr(connection, "cancel", connection.close)()


def is_database_error(error: Exception) -> bool:
    """Every DB-API driver derives its errors from a class of this name."""
    return any(kind.__name__ in ("Error", "SQLAlchemyError") for kind in type(error).__mro__)
