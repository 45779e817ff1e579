"""Errors that users can act on. Each carries its exit status and is shown without a traceback."""

import errno
import logging
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from .secrets import redact

KeyPath = tuple[str | int, ...]


class OutlierError(Exception):
    """The job could not run: an unreadable source, a full disk."""

    exit_code = 3


class TransientError(OutlierError):
    """A fault that may be gone on the next try, such as a time-out or an HTTP 503."""


@dataclass(frozen=True)
class Problem:
    """One thing wrong in a config. `key` leads to it; `place` is its file and line, if known."""

    key: KeyPath
    message: str
    place: str = ""

    def __str__(self) -> str:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.key)
        return ": ".join(filter(None, (self.place, key.removeprefix("."), self.message)))


class ConfigError(OutlierError, ValueError):
    """The config or the call is wrong, or lacks a key that settles an ambiguous source."""

    exit_code = 2

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [p if isinstance(p, Problem) else Problem((), p) for p in problems]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def explained(error: Exception) -> OutlierError:
    """Any error as one that is fit to show and to store: in plain words, without secrets."""
    if isinstance(error, ConfigError):
        return ConfigError(*(replace(p, message=redact(p.message)) for p in error.problems))
    if isinstance(error, OutlierError):
        return type(error)(redact(str(error)))
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        advice = ". Free some space and run again." if error.errno == errno.ENOSPC else ""
        return OutlierError(redact(f"{error.strerror or error}{where}{advice}"))
    if isinstance(error, MemoryError):
        return OutlierError("Out of memory. Check fewer columns at once, or use --cluster.")
    logging.getLogger(__package__).info(redact("".join(traceback.format_exception(error))))
    return OutlierError(redact(f"Unexpected {type(error).__name__}: {error} (--verbose has more)"))


def choices(wrong: object, allowed: Iterable[str], most: int = 30) -> str:
    """The end of a message about a wrong name: the nearest right one, and what is allowed."""
    names = list(allowed)
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(wrong).casefold(), by_folded, n=1)
    hint = f"Did you mean '{by_folded[nearest[0]]}'? " if nearest else ""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"{hint}Allowed: {', '.join(names[:most]) or 'nothing'}{more}."
