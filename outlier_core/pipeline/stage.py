"""What all stages share: the run that they belong to, its deadline, and plain errors.

Their values are attrs classes because Prefect searches through dataclasses, table and all.
"""

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from attrs import evolve, field, frozen

from ..config.dataset import Dataset
from ..config.file import Config
from ..model import secrets
from ..model.deadline import Deadline, check_deadline, until
from ..model.errors import explained
from ..store.runs import RunStore, run_id_at

P = ParamSpec("P")
T = TypeVar("T")

progress: ContextVar[Callable[[str, str, float], None]] = ContextVar(
    "progress", default=lambda dataset, stage, share: None
)
"""Is told each dataset's stage, and the share of it that is done."""


@frozen(repr=False)
class Run:
    """One run of one dataset."""

    config: Config
    name: str
    started: datetime
    dry_run: bool = False
    known_secrets: Mapping[str, str] = field(factory=secrets.remembered)
    """So that another process masks them too."""

    @property
    def dataset(self) -> Dataset:
        return self.config.datasets[self.name]

    @property
    def id(self) -> str:
        return run_id_at(self.started)

    @property
    def deadline(self) -> Deadline:
        return Deadline(self.dataset.timeout, self.started.timestamp())

    @property
    def store(self) -> RunStore:
        return RunStore(self.config.output / self.name)

    @property
    def draft(self) -> Path:
        """Becomes the run's folder."""
        return self.store.work / f"{self.id}.{'dry' if self.dry_run else 'run'}"

    @property
    def spool(self) -> Path:
        return self.store.work / "spool"


@frozen(repr=False)
class Result:
    """What a stage hands on."""

    run: Run
    timings: Mapping[str, float] = field(factory=dict, kw_only=True)
    """The seconds of each stage that led to it."""


def stage(work: Callable[P, T]) -> Callable[P, T]:
    """Times a function whose first argument is a `Run` or a `Result`, and words its errors."""

    @wraps(work)
    def staged(*args: P.args, **kwargs: P.kwargs) -> T:
        given = [*args, *kwargs.values()]
        results = [it for it in given if isinstance(it, Result)]
        run = next(it for it in [*given, *(it.run for it in results)] if isinstance(it, Run))
        for secret, stand_in in run.known_secrets.items():
            secrets.remember(secret, stand_in)
        progress.get()(run.name, work.__name__, 0)
        started = time.perf_counter()
        try:
            with until(run.deadline):
                check_deadline()
                result = work(*args, **kwargs)
        except Exception as error:  # Prefect stores what it catches, so no secret may be in it
            raise explained(error) from None
        if not isinstance(result, Result):
            return result
        timings = {name: took for it in results for name, took in it.timings.items()}
        return evolve(result, timings=timings | {work.__name__: time.perf_counter() - started})

    return staged
