"""One file for each database that can be written to. Any other with a driver can be read."""

import sqlalchemy as sql

from ...model.errors import ConfigError, Problem
from .base import Database
from .duckdb import DuckDB
from .mysql import MySQL
from .postgres import Postgres
from .sqlite import SQLite
from .writable import Writable

_WRITABLE: dict[str, type[Writable]] = {
    "postgres": Postgres,
    "postgresql": Postgres,
    "mysql": MySQL,
    "mariadb": MySQL,
    "sqlite": SQLite,
    "duckdb": DuckDB,
}


def database_at(address: str) -> Database:
    """A URL that names a driver of its own is read through that one."""
    url = _parsed(address)
    kind = _WRITABLE.get(url.get_backend_name())
    is_ours = kind and ("+" not in url.drivername or url.get_driver_name() in kind.driver)
    return writable_at(address) if is_ours else Database(url)


def writable_at(address: str) -> Writable:
    url = _parsed(address)
    if kind := _WRITABLE.get(url.get_backend_name()):
        return kind(url.set(drivername=kind.driver))
    message = (
        f"A table in {url.get_backend_name()} cannot be replaced safely. "
        "Write to PostgreSQL, MySQL, MariaDB, SQLite, DuckDB or a file."
    )
    raise ConfigError(Problem(("destination",), message))


def _parsed(address: str) -> sql.URL:
    try:
        return sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        raise ConfigError(
            "The database is not a URL like postgresql://user:password@host/name."
        ) from None
