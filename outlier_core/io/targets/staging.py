"""The names under which files wait to be published."""

import glob
import os
import re
from collections.abc import Iterable

from ...model.errors import ConfigError, Problem
from ..snapshot import Dialect

ANY_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def staged_name(name: str, run_id: str) -> str:
    return f".{name}.staged-{run_id}"


def part_name(part: int) -> str:
    return f"part-{part:05}.parquet"


def leftovers(template: str) -> str:
    """The glob of all that is ever staged for a path, which may hold `{date}`."""
    folder, name = os.path.split(glob.escape(template).replace("{date}", ANY_DAY))
    return f"{folder}/{staged_name(name, '*')}"


def check_folder(location: str, names: Iterable[str], dialect: Dialect) -> None:
    """Even with `overwrite`, the only folder that a run replaces is a Parquet table in parts."""
    for name in names:
        is_part = re.fullmatch(r"(?i)part[-_.\d].*\.parquet|[._].*", name)
        if not (is_part and dialect.format == "parquet"):
            message = f"{location} is a folder that holds {name}. Name a file to write."
            raise ConfigError(Problem(("destination",), message))
