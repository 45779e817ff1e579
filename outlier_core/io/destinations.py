"""Where cleaned data goes."""

import glob
from datetime import date
from pathlib import Path

from ..config.source import Destination
from ..model.errors import ConfigError, Problem
from ..model.secrets import redact
from .files import local_path
from .network import is_web
from .snapshot import Dialect
from .targets.base import Target
from .targets.local import FileTarget, remove_staged
from .targets.remote import RemoteTarget
from .targets.staging import staged_name
from .writing import dialect_for


def target_of(destination: Destination, dialect: Dialect, day: date, mode: int = 0o777) -> Target:
    """`dialect` is the source's. Local files get no permission that `mode` lacks."""
    if destination.database:
        from .targets.tables import TableTarget

        return TableTarget(destination.database, str(destination.table), day.isoformat(), mode)
    location = str(destination.path)
    if is_web(location):
        raise ConfigError(Problem(("destination",), "A web address cannot be written to."))
    if location.endswith("/") and not location.lower().endswith(".parquet/"):
        message = f"{redact(location)} is a folder. Name a file in it to write."
        raise ConfigError(Problem(("destination",), message))
    dialect = dialect_for(Path(location).name, destination.format, dialect)
    if path := local_path(location):
        return FileTarget(path, day.isoformat(), dialect, mode)
    return RemoteTarget(location, day.isoformat(), dialect)


def default_destination(folder: Path, dialect: Dialect) -> Destination:
    return Destination(path=str(folder / f"cleaned{dialect.extension}"))


def place_of(destination: Destination, day: date) -> Target:
    """The target, for asking about it and tidying it: it does not know how to write."""
    named = destination.model_copy(update={"format": destination.format or "csv"})
    return target_of(named, Dialect("csv", ".csv"), day)


def tidy_destination(destination: Destination | None, folder: Path) -> None:
    """Removes what runs have staged. `folder` holds the default destination."""
    if destination:
        place_of(destination, date.today()).tidy()
    else:
        remove_staged(f"{glob.escape(str(folder))}/{staged_name('cleaned*', '*')}")
