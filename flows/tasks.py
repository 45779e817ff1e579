"""Makes each stage of a run a Prefect task."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import TaskRunContext

from outlier_core.config.file import Config
from outlier_core.model.errors import PassingError, explained
from outlier_core.model.summary import Summary
from outlier_core.pipeline.run import run_dataset
from outlier_core.pipeline.runner import Runner

from .connection import last_task
from .progress import progress_of

T = TypeVar("T")

_RETRY_SECONDS: list[float] = [1, 3, 9]


class Sealed:
    """Keeps Prefect from walking through a table, as it would any container."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _StaysHere(Sealed):
    """A task that submits to Dask sends its own parameters along, and these cannot travel."""

    def __reduce__(self) -> tuple[type[Sealed], tuple[None]]:
        return Sealed, (None,)


class TaskRunner(Runner):
    def call(self, name: str, work: Callable[[], T]) -> T:
        result: T = stage_task(name)(_StaysHere(work)).content
        return result


def _in_this_process(config: Config, name: str, dry_run: bool) -> Summary:
    return run_dataset(config, name, TaskRunner(progress_of(name)), dry_run=dry_run)


execute = ContextVar[Callable[[Config, str, bool], Summary]]("execute", default=_in_this_process)
"""How a dataset's subflow gets its work done. A cluster puts its own way here."""


@cache
def stage_task(name: str) -> Task[[Sealed], Sealed]:
    return Task(
        _run_stage,
        name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        # Only opening a source reads from the network; later stages have the snapshot.
        retries=len(_RETRY_SECONDS) if name == "open" else 0,
        retry_delay_seconds=_RETRY_SECONDS,
        retry_condition_fn=_may_pass,
    )


def _run_stage(work: Sealed) -> Sealed:
    try:
        return Sealed(work.content())
    except Exception as error:  # Prefect stores what it catches, so no secret may be in it
        raise explained(error) from None
    finally:
        if context := TaskRunContext.get():
            last_task[:] = [context.task_run.id]


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, PassingError)
