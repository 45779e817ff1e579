"""The names under which files wait to be published."""

import glob
import os

ANY_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def staged_name(name: str, run_id: str) -> str:
    return f".{name}.staged-{run_id}"


def part_name(part: int) -> str:
    return f"part-{part:05}.parquet"


def leftovers(template: str) -> str:
    """The glob of all that is ever staged for a path, which may hold `{date}`."""
    folder, name = os.path.split(glob.escape(template).replace("{date}", ANY_DAY))
    return f"{folder}/{staged_name(name, '*')}"
