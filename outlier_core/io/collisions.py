"""Whether writing a destination would destroy a source, or another destination."""

import re
from datetime import date
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from ..config.source import Destination, Source
from .files import is_glob, local_path, split_glob
from .targets.staging import part_name

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def collides(destination: Destination, other: Source | Destination) -> bool:
    """Whether writing the destination, on any day, would change or add to the other."""
    if destination.database and other.database:
        return _same_table(destination, other)
    written, theirs = _file_of(destination), _file_of(other)
    if not (written and theirs):
        return False
    # Any day that the other names, or that its glob can match, may come.
    days = {date.today().isoformat(), *_DAY.findall(f"{written} {theirs}")}
    days |= set(_days_matching(theirs) if "{date}" in written else ())
    return any(
        _overlap(
            written.replace("{date}", day), theirs.replace("{date}", day), isinstance(other, Source)
        )
        for day in days
    )


def _days_matching(pattern: str) -> list[str]:
    """Days that a glob such as `2031-*.csv` or `*-12-31.csv` could match."""
    years = re.findall(r"\d{4}", pattern) or ["2000"]
    days = [f"{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 32)]
    return [f"{year}-{day}" for year in years[-2:] for day in days] if is_glob(pattern) else []


def _file_of(place: Source | Destination) -> str | None:
    if place.database:
        from .database import sqlite_file

        return str(sqlite_file(place.database) or "") or None
    location = str(place.path)
    if not (path := local_path(location)):
        return location.rstrip("/")
    folder, rest = split_glob(path)
    return (folder.resolve() / rest).as_posix()


def _overlap(written: str, theirs: str, is_source: bool) -> bool:
    ours, other = _real(written), _real(theirs)
    if ours == other or ours in other.parents:
        return True
    if other in ours.parents:  # a folder source reads its own files, and those of partitions
        inner = ours.relative_to(other).parts
        return not is_source or all("=" in folder for folder in inner[:-1])
    if Path(written).exists() and Path(theirs).exists():
        return Path(written).samefile(theirs)
    return (
        is_source
        and is_glob(theirs)
        and any(_glob_matches(theirs, path) for path in (written, str(ours)))
    )


def _real(location: str) -> PurePosixPath:
    path = local_path(location)
    return PurePosixPath(path.resolve().as_posix() if path else location)


def _glob_matches(pattern: str, location: str) -> bool:
    """Whether the glob finds this file, or a part of it if it is written as a folder."""
    wanted, parts = pattern.split("/"), location.split("/")
    return _parts_match(wanted, parts) or _parts_match(wanted, [*parts, part_name(0)])


def _parts_match(wanted: list[str], parts: list[str]) -> bool:
    if not wanted or not parts:
        return wanted == parts
    if wanted[0] == "**":
        return (
            _parts_match(wanted[1:], parts) or _parts_match(wanted, parts[1:]) or len(wanted) == 1
        )
    return (wanted[0] == parts[0] or fnmatch(parts[0], wanted[0])) and _parts_match(
        wanted[1:], parts[1:]
    )


def _same_table(destination: Destination, other: Source | Destination) -> bool:
    from .database import identity

    if identity(str(destination.database)) != identity(str(other.database)):
        return False
    schema, _, name = str(destination.table).rpartition(".")
    text = other.query if isinstance(other, Source) else other.table
    text = re.sub(r"'[^']*'|--.*|[\"`\[\]]", "", str(text)).replace("{date}", "2000-01-01")
    table = re.escape(name).replace(re.escape("{date}"), _DAY.pattern)
    named = re.findall(rf"(?<![\w.])(?:\w+\.)??(?:(\w+)\.)?{table}(?![\w(-])", text, re.IGNORECASE)
    default = ("", "public", "main", "dbo")
    return any(
        not found or found.lower() in ((schema.lower(),) if schema else default) for found in named
    )
