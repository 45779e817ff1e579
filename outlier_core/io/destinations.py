"""Where cleaned data goes."""

from datetime import date
from pathlib import Path

from ..config.source import Destination
from ..model.errors import ConfigError, Problem
from .collisions import collides
from .files import local_path
from .network import is_web
from .snapshot import Dialect
from .targets.base import Target
from .targets.local import FileTarget
from .targets.remote import RemoteTarget
from .writing import dialect_for

__all__ = ["Target", "collides", "target_of"]


def target_of(destination: Destination, dialect: Dialect, day: date) -> Target:
    """`dialect` is the source's."""
    if destination.database:
        from .targets.tables import TableTarget

        return TableTarget(destination.database, str(destination.table), day.isoformat())
    location = str(destination.path)
    if is_web(location):
        raise ConfigError(Problem(("destination",), "A web address cannot be written to."))
    dialect = dialect_for(Path(location).name, destination.format, dialect)
    if path := local_path(location):
        return FileTarget(path, day.isoformat(), dialect)
    return RemoteTarget(location, day.isoformat(), dialect)
