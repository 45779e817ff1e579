"""Copies files from other machines, and tells transient faults from lasting ones."""

import codecs
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from ..model import limits
from ..model.deadline import check_deadline, within_deadline
from ..model.errors import ConfigError, OutlierError, TransientError
from ..model.secrets import redact
from ..model.window import Window
from .files import (
    FORMATS,
    File,
    extensions,
    first_line,
    folder_members,
    install_hint,
    is_glob,
    visible,
)

_TRANSIENT_STATUSES = (408, 425, 429, 500, 502, 503, 504)


def is_web(url: str) -> bool:
    return urlsplit(url).scheme in ("http", "https")


def download(url: str, spool: Path, skipped: list[str], window: Window | None = None) -> list[File]:
    """The file at a URL, or all files of a glob or folder in an object store."""
    if is_web(url):
        return [_download_web(url, spool / "download")]
    with remote(url) as (store, path):
        if store.isfile(path):
            folder, _, name = path.rpartition("/")
            names = [name]
        elif is_glob(path):
            folder = str(next(up for up in PurePosixPath(path).parents if not is_glob(str(up))))
            matching = store.glob(path, detail=True).items()
            found = [name for name, it in matching if it["type"] == "file" and name[-1] != "/"]
            names = visible(_within(folder, found), redact(url))
        else:
            folder = path.rstrip("/")
            names = folder_members(_within(folder, store.find(folder)), redact(url), skipped)
        names = [it for it in names if not (window and window.skips(it))] or names[-1:]
        files = [File(spool / f"download-{at}", name) for at, name in enumerate(names)]
        for file in files:
            check_deadline()
            store.get_file(f"{folder}/{file.name}", str(file.path))
        if names == [path.rpartition("/")[2]]:
            return [File(files[0].path, _shown_name(url))]
        return files


@contextmanager
def remote(url: str) -> Iterator[tuple[Any, str]]:
    """The fsspec file system of a URL, and the path in it."""
    import fsspec

    scheme = urlsplit(url).scheme
    try:
        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        hint = install_hint("s3") if scheme in ("s3", "s3a") else str(error)
        raise OutlierError(f"{scheme}:// needs a driver that is not installed. {hint}") from None
    except ValueError:
        raise ConfigError(f"'{scheme}://' is no known kind of URL.") from None
    waits = dict.fromkeys(("connect_timeout", "read_timeout"), limits.NETWORK_SECONDS)
    options = {"config_kwargs": waits} if scheme in ("s3", "s3a") else {}
    with _sorting_faults(url):
        yield fsspec.url_to_fs(url, skip_instance_cache=True, use_listings_cache=False, **options)


def _download_web(url: str, path: Path) -> File:
    import httpx

    wait = within_deadline(limits.NETWORK_SECONDS)
    request = httpx.stream("GET", url, follow_redirects=True, timeout=wait)
    with _sorting_faults(url), request as response, path.open("wb") as copy:
        if not response.is_success:
            kind = TransientError if response.status_code in _TRANSIENT_STATUSES else OutlierError
            raise kind(f"{redact(url)} answered {response.status_code} {response.reason_phrase}.")
        for block in response.iter_bytes():
            check_deadline()
            copy.write(block)
    charset = None
    with suppress(LookupError):  # none is declared, or one such as "binary"
        charset = codecs.lookup(response.charset_encoding or "none").name
    return File(path, _shown_name(url), charset=charset)


def _shown_name(url: str) -> str:
    """The URL's last part. That may be a token, so it is cut from the URL as messages show it."""
    kind, packing = extensions(unquote(urlsplit(url).path))
    ending = (kind if kind in FORMATS else "") + packing
    name = PurePosixPath(unquote(urlsplit(redact(url)).path)).name or redact(url)
    return name if name.lower().endswith(ending) else name + ending


@contextmanager
def _sorting_faults(url: str) -> Iterator[None]:
    try:
        yield
    except OutlierError:
        raise
    except Exception as error:  # every driver has exceptions of its own
        check_deadline()
        kind = TransientError if _is_transient(error) else OutlierError
        raise kind(redact(f"Cannot use {url} ({first_line(error)})")) from None


def _is_transient(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, is a lost connection or a busy server."""
    causes = []
    while error:
        causes.append(error)
        error = error.__cause__ or error.__context__
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return False
    words = ("Connect", "Timeout", "Network", "RemoteProtocol", "Payload", "SlowDown")
    kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    answers = [getattr(cause, "response", None) for cause in causes]
    statuses = [
        answer.get("ResponseMetadata", {}).get("HTTPStatusCode")
        for answer in answers
        if isinstance(answer, dict)
    ]
    return any(word in kinds for word in words) or any(s in _TRANSIENT_STATUSES for s in statuses)


def _within(folder: str, paths: list[str]) -> list[str]:
    return [path.removeprefix(f"{folder}/") for path in paths]
