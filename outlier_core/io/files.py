"""Finds the files that a path, glob or folder names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..config.source import Format
from ..model.errors import ConfigError, OutlierError, Problem
from ..model.fields import is_url
from ..model.secrets import redact

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".psv"), "csv"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".nc", ".nc4", ".cdf"), "netcdf"),
    ".gpx": "gpx",
    ".json": "json",
    ".geojson": "geojson",
}
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")


@dataclass(frozen=True)
class File:
    """A file of a source, on this machine."""

    path: Path
    name: str
    """Its name within the source, as users know it."""
    stamp: tuple[int, int] | None = None
    """Its size and time when it was found. None for a copy of our own, which cannot change."""
    charset: str | None = None
    """The encoding that a web server declared."""

    def has_changed(self) -> bool:
        return bool(self.stamp) and (not self.path.exists() or _stamp(self.path) != self.stamp)

    def unreadable(self, why: str) -> OutlierError:
        return OutlierError(f"{self.name} {why}")

    def start(self, size: int = 1024) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)


def unsettled(key: str, message: str) -> ConfigError:
    """The error for a source that needs this key of its own to be read."""
    return ConfigError(Problem(("source", key), message))


@contextmanager
def explaining(what: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turns these errors of a library, and the system's, into one line that starts with `what`."""
    explained: tuple[type[BaseException], ...] = (OSError, *errors)
    try:
        yield
    except OutlierError:
        raise
    except explained as error:
        raise OutlierError(redact(f"{what}: {first_line(error)}")) from None


def require(kind: Format) -> None:
    """Raises if the format needs an extra, which has its name, and that is not installed."""
    if (library := {"gpx": "gpxpy", "netcdf": "netCDF4"}.get(kind)) and not find_spec(library):
        raise OutlierError(f"{kind} files need {library}. {install_hint(kind)}")


def install_hint(extra: str) -> str:
    return f"In the clone, run: pip install '.[{extra}]'"


def first_line(error: BaseException) -> str:
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0][:300]


def extensions(name: str) -> tuple[str, str]:
    """A name's extensions for its format and for its compression, in lower case, or empty."""
    path = PurePosixPath(name.lower())
    if path.suffix in COMPRESSIONS:
        return PurePosixPath(path.stem).suffix, path.suffix
    return path.suffix, ""


def local_path(location: str) -> Path | None:
    """The location as a path, or None if it is on another machine."""
    if location.startswith("file://"):
        return Path(url2pathname(urlsplit(location).path))
    return None if is_url(location) else Path(location)


def is_glob(location: str) -> bool:
    return bool(re.search(r"[*?[]", location))


def split_glob(path: Path) -> tuple[Path, str]:
    """The deepest folder that exists, whose own name is thus no pattern, and the rest."""
    folder = next(parent for parent in path.absolute().parents if parent.is_dir())
    return folder, path.absolute().relative_to(folder).as_posix()


def local_files(path: Path, skipped: list[str]) -> list[File]:
    """Adds the names of a folder's other files to `skipped`."""
    with explaining(f"Cannot read {path}"):
        if path.is_dir():
            folder, names = path, folder_members(_files_matching(path, "**/*"), str(path), skipped)
        elif path.exists() or not is_glob(path.as_posix()):
            folder, names = path.parent, [path.name]
        else:
            folder, pattern = split_glob(path)
            names = visible(_files_matching(folder, pattern), str(path))
        return [File(folder / name, name, _stamp(folder / name)) for name in names]


def visible(names: list[str], location: str) -> list[str]:
    """The names, sorted, without hidden files, job markers and the locks of open workbooks."""
    hidden = re.compile(r"(^|/)(\.|~\$|__MACOSX/|(_SUCCESS|_(common_)?metadata)$)")
    if not (names := [name for name in names if not hidden.search(name)]):
        raise OutlierError(f"There is no data file at {location}.")
    return sorted(names)


def folder_members(names: list[str], location: str, skipped: list[str]) -> list[str]:
    """A folder's data files, with those in partition folders such as `year=2024/`."""
    names = [n for n in visible(names, location) if not re.fullmatch(r"(?i)readme(\.txt|\.md)?", n)]
    member = re.compile(r"([^/]+=[^/]*/)*[^/]+")
    data = {name for name in names if member.fullmatch(name) and extensions(name)[0] in FORMATS}
    skipped += [
        f"{name} ({'unknown extension' if member.fullmatch(name) else 'in a subfolder'})"
        for name in names
        if name not in data
    ]
    if len(kinds := sorted({extensions(name)[0] for name in data})) > 1:
        raise unsettled(
            "path",
            f"{location} holds {' and '.join(kinds)} files. Choose with a glob, like *{kinds[0]}.",
        )
    return visible(list(data), location)


def _files_matching(folder: Path, pattern: str) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.glob(pattern) if path.is_file()]


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
