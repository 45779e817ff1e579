"""A SQL engine that sees only the tables that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..model.deadline import interrupted_by

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "4GB",
}


@contextmanager
def sandbox(zone: str = "UTC") -> Iterator["DuckDBPyConnection"]:
    """`zone` is the clock by which an expression reads zoned times."""
    import duckdb

    with duckdb.connect(config=_SETTINGS) as engine, interrupted_by(engine.interrupt):
        engine.execute("SET enable_progress_bar = false")
        engine.execute("SET TimeZone = ?", [zone])
        engine.execute("SET lock_configuration = true")
        yield engine
