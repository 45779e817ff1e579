"""A process that draws a large run's figures, so that they do not hold up its data.

matplotlib keeps the interpreter to itself, which a thread would share with the writer.
"""

import multiprocessing
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar

from ..model import secrets
from ..model.finding import Findings
from .processes import new_process, stop, usable_cores
from .stage import Run

T = TypeVar("T")

_LARGE_BYTES = 30_000_000
_MOST_FINDINGS = 100_000
"""More take longer to send than the figures take to draw."""
_processes: dict[tuple[str, str], Executor] = {}


def start(run: Run, source_bytes: int) -> None:
    """It loads its libraries while the source is being checked."""
    is_worker = multiprocessing.parent_process() is not None
    if (
        source_bytes > _LARGE_BYTES
        and run.dataset.report.figures != []
        and not is_worker
        and usable_cores() > 1
    ):
        _processes[run.name, run.id] = process = new_process()
        process.submit(_prepare, run.known_secrets)


def call(run: Run, work: Callable[..., T], *args: Any) -> T:
    """There if the run has such a process, and otherwise here."""
    findings = sum(len(it) for it in args if isinstance(it, Findings))
    if (process := _processes.get((run.name, run.id))) and findings <= _MOST_FINDINGS:
        with suppress(BrokenExecutor):  # as when the system ran short of memory
            return process.submit(work, *args).result()
    return work(*args)


def finish(run: Run) -> None:
    if (run.name, run.id) in _processes:
        stop([_processes.pop((run.name, run.id))])


def _prepare(known_secrets: Mapping[str, str]) -> None:
    for secret, stand_in in known_secrets.items():
        secrets.remember(secret, stand_in)
    for module in ("figures.dispatch", "figures.images", "sections.episodes"):
        import_module(f"..report.{module}", __package__)
