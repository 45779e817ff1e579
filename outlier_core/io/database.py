"""Connects to databases, and spools a query's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import sqlalchemy as sql

from ..model import limits
from ..model.errors import ConfigError, OutlierError, PassingError
from ..model.secrets import redact
from .files import File, first_line
from .formats.layout import named_fields
from .mixed import to_column, to_table

_CHUNK_ROWS = 50_000
_PASSING_WORDS = (
    *("connection refused", "can't connect", "timeout", "timed out", "temporary failure"),
    *("closed the connection", "lost connection", "terminating connection", "gone away"),
    *("starting up", "shutting down", "too many", "deadlock", "could not serialize", "is locked"),
)


def spool_query(database: str, query: str, spool: Path) -> list[File]:
    """Runs the query once, and keeps its rows as Parquet files. Nothing is committed."""
    if (path := sqlite_file(database)) and not path.exists():
        raise OutlierError(f"There is no database at {path}.")
    files: list[File] = []
    with connect(database) as connection:
        options = {"stream_results": True, "no_parameters": True}  # so : and % are plain text
        result = connection.execution_options(**options).exec_driver_sql(query)
        if not result.returns_rows:
            raise ConfigError("The query returns no table. It must be a SELECT.")
        names = [field.name for field in named_fields(list(result.keys()))]
        while (rows := result.fetchmany(_CHUNK_ROWS)) or not files:
            columns = list(zip(*rows, strict=True)) or [()] * len(names)
            files.append(File(spool / f"query-{len(files)}", "the query"))
            pq.write_table(to_table(list(map(to_column, names, columns))), files[-1].path)
    return files


@contextmanager
def connect(database: str) -> Iterator[sql.Connection]:
    """A connection whose faults become our errors. What is not committed is rolled back."""
    engine = _engine(database)
    try:
        with engine.connect() as connection:
            yield connection
    except sql.exc.SQLAlchemyError as error:
        cause = getattr(error, "orig", None) or error
        is_passing = getattr(error, "connection_invalidated", False) or (
            isinstance(error, sql.exc.OperationalError)
            and any(word in str(cause).lower() for word in _PASSING_WORDS)
        )
        kind = PassingError if is_passing else OutlierError
        raise kind(redact(f"The database {shown(database)} failed: {first_line(cause)}")) from None
    finally:
        engine.dispose()


def parse_url(database: str) -> sql.URL:
    try:
        url = sql.make_url(database)
    except (sql.exc.ArgumentError, ValueError):
        raise ConfigError(
            "The database is not a URL like postgresql://user:password@host/name."
        ) from None
    is_postgres = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if is_postgres else url


def shown(database: str) -> str:
    """The URL without its user, password or options."""
    url = parse_url(database)
    port = f":{url.port}" if url.port else ""
    return f"{url.get_backend_name()}://{url.host or ''}{port}/{url.database or ''}"


def identity(database: str) -> tuple[object, ...]:
    """Equal for two URLs of one database, whatever their user and driver."""
    url = parse_url(database)
    if path := sqlite_file(database):
        return (path.resolve(),)
    host = "localhost" if url.host in (None, "127.0.0.1", "::1") else str(url.host).lower()
    port = None if url.port in (5432, 3306, 1433) else url.port
    return url.get_backend_name(), host, port, url.database


def sqlite_file(database: str) -> Path | None:
    url = parse_url(database)
    is_file = url.database and not url.database.startswith((":memory:", "file:"))
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" and is_file else None


def _engine(database: str) -> sql.Engine:
    url = parse_url(database)
    backend = url.get_backend_name()
    wait = {"sqlite": "timeout", "postgresql": "connect_timeout", "mysql": "connect_timeout"}
    options: dict[str, Any] = {}
    if backend in wait and wait[backend] not in url.query and url.get_driver_name() != "pg8000":
        options[wait[backend]] = limits.NETWORK_SECONDS
    try:
        engine = sql.create_engine(url, connect_args=options, hide_parameters=True)
    except sql.exc.NoSuchModuleError:
        raise ConfigError(f"'{url.drivername}' is no installed kind of database.") from None
    except ImportError as error:
        package = "'outlier-core[postgres]'" if error.name == "psycopg" else error.name
        raise OutlierError(f"{backend} needs a driver. Run: pip install {package}") from None
    if backend == "sqlite":  # its driver would run CREATE and DROP outside the transaction
        sql.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine
