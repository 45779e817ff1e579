"""Whether writing a destination would destroy a source, or another destination."""

import os
import posixpath
import re
from contextlib import suppress
from datetime import date
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from ..config.source import Destination, Source
from ..model.errors import OutlierError
from ..model.fields import is_url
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
    if not _could_meet(written, theirs):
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


def _could_meet(written: str, theirs: str) -> bool:
    """A quick test for plain, resolved paths, as each dataset is compared with all others."""
    if any("{date}" in it or is_glob(it) or is_url(it) for it in (written, theirs)):
        return True
    is_nested = f"{written}/".startswith(f"{theirs}/") or theirs.startswith(f"{written}/")
    with suppress(OSError):
        return is_nested or Path(written).samefile(theirs)
    return is_nested


def _days_matching(pattern: str) -> list[str]:
    """Days that a glob such as `2031-*.csv` or `*-12-31.csv` could match."""
    years = re.findall(r"\d{4}", pattern) or ["2000"]
    days = [f"{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 32)]
    return [f"{year}-{day}" for year in years[-2:] for day in days] if is_glob(pattern) else []


def _file_of(place: Source | Destination) -> str | None:
    if place.database:
        from .databases import database_at

        return str(database_at(place.database).file or "") or None
    location = str(place.path)
    if not (path := local_path(location)):
        return _canonical_url(location)
    if not is_glob(location):
        return os.path.realpath(path).replace(os.sep, "/")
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


def _canonical_url(url: str) -> str:
    """One spelling for the several that a store has, such as s3:// and s3a://."""
    from fsspec.registry import known_implementations

    scheme, _, rest = url.rpartition("::")[2].partition("://")
    store = known_implementations.get(scheme.lower(), {}).get("class", scheme)
    return f"{store}://{posixpath.normpath(rest.rpartition('@')[2])}"


def _same_table(destination: Destination, other: Source | Destination) -> bool:
    from .databases import database_at, writable_at

    ours = writable_at(str(destination.database))
    if ours.identity != database_at(str(other.database)).identity:
        return False
    theirs = writable_at(str(other.database))
    schema, _, name = str(destination.table).rpartition(".")
    table = re.escape(name).replace(re.escape("{date}"), _DAY.pattern)
    text = other.query if isinstance(other, Source) else other.table
    text = re.sub(r"'[^']*'|--.*|[\"`\[\]]", "", str(text)).replace("{date}", "2000-01-01")
    named = re.findall(rf"(?<![\w.])(?:\w+\.)??(?:(\w+)\.)?{table}(?![\w(-])", text, re.IGNORECASE)
    schemas = {found.lower() for found in named}
    if ours.file and not ours.file.exists():
        return bool({found or "main" for found in schemas} & {schema.lower() or "main"})

    if isinstance(other, Source):
        with suppress(OutlierError), theirs.connect() as connection:  # its own run reports that
            behind = theirs.tables_behind(connection, str(other.query))
            schemas |= {str(it.schema).lower() for it in behind if re.fullmatch(table, it.name)}
    # Only the database knows which schema a bare name means.
    if "" in schemas:
        with theirs.connect() as connection:
            schemas.add(theirs.default_schema(connection, name).lower())
    if schemas and not schema:
        with ours.connect() as connection:
            schema = ours.default_schema(connection, name)
    return schema.lower() in schemas
