"""The moment at which the current run must stop. Whatever can wait or loop consults it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta

from .errors import OutlierError
from .fields import spell_duration


@dataclass(frozen=True)
class Deadline:
    timeout: timedelta
    start: float
    """Seconds since 1970, so that it means the same on a cluster's workers."""

    @property
    def seconds_left(self) -> float:
        return max(self.start + self.timeout.total_seconds() - time.time(), 0)

    @property
    def error(self) -> OutlierError:
        return OutlierError(
            f"The run timed out after {spell_duration(self.timeout)}. Look for a locked table or "
            "a stalled source, or raise 'timeout'."
        )


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


@contextmanager
def until(deadline: Deadline) -> Iterator[None]:
    token = _current.set(deadline)
    try:
        yield
    finally:
        _current.reset(token)


def check_deadline() -> None:
    if (deadline := _current.get()) and not deadline.seconds_left:
        raise deadline.error


def within_deadline(seconds: float) -> float:
    """This wait, or the time that is left if that is less."""
    deadline = _current.get()
    return min(seconds, deadline.seconds_left) if deadline else seconds


@contextmanager
def interrupted_by(interrupt: Callable[[], object]) -> Iterator[None]:
    """Calls `interrupt` from another thread if the deadline passes during the block."""

    def call() -> None:
        with suppress(Exception):  # the block may have ended meanwhile
            interrupt()

    timer = threading.Timer(within_deadline(threading.TIMEOUT_MAX), call)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
