"""Errors that users can act on. Each carries its exit status and is shown without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

KeyPath = tuple[str | int, ...]


class OutlierError(Exception):
    """The job could not run: an unreadable source, a full disk."""

    exit_code = 3


class PassingError(OutlierError):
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


def choices(wrong: object, allowed: Iterable[str], most: int = 30) -> str:
    """The end of a message about a wrong name: the nearest right one, and what is allowed."""
    names = list(allowed)
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(wrong).casefold(), by_folded, n=1)
    hint = f"Did you mean '{by_folded[nearest[0]]}'? " if nearest else ""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"{hint}Allowed: {', '.join(names[:most]) or 'nothing'}{more}."
