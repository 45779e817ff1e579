"""The stages of a run as Prefect tasks, for our flows and for yours.

Each takes the value of the one before, and changes none. Prefect records their names, states and
order, and never their values.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from outlier_core.config.file import load_config
from outlier_core.io.sources import RETRY_SECONDS
from outlier_core.model.errors import TransientError
from outlier_core.pipeline import examine, opening, reporting
from outlier_core.pipeline import judge as judging
from outlier_core.pipeline import publish as publishing
from outlier_core.pipeline import validate as validation
from outlier_core.pipeline.index import write_index
from outlier_core.pipeline.lifecycle import running
from outlier_core.pipeline.stage import Run

from .connection import note_last_task

P = ParamSpec("P")
T = TypeVar("T")


def stage_task(stage: Callable[P, T], **options: Any) -> Task[P, T]:
    """Keeps the stage's name, types and docstring. Its values are neither hashed nor stored."""

    @wraps(stage)
    def noted(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return stage(*args, **kwargs)
        finally:
            note_last_task()  # as a hook, it would add two lines to the log of every task

    return Task(noted, cache_policy=NO_CACHE, persist_result=False, **options)


def _is_transient(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)


# Only opening a source reads from the network; later stages have its snapshot.
open_source = stage_task(
    opening.open_source,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=_is_transient,
)
load = stage_task(examine.load)
resample = stage_task(examine.resample)
detect = stage_task(examine.detect)
clean = stage_task(examine.clean)
profile = stage_task(examine.profile)
draw = stage_task(reporting.draw)
validate = stage_task(validation.validate)
judge = stage_task(judging.judge)
report = stage_task(reporting.report)
publish = stage_task(publishing.publish)


@contextmanager
def begin(
    config: str | Path, dataset: str, output: str | Path | None = None, dry_run: bool = False
) -> Iterator[Run]:
    """Starts a run for the tasks to work on, and updates the index when the block ends.

    The block holds the dataset's lock. An error in it is recorded, alerted and raised as
    `RunFailed`.
    """
    loaded = load_config(config, output)
    try:
        with running(loaded, loaded.select(dataset)[0], dry_run=dry_run) as run:
            yield run
    finally:
        if not dry_run:
            write_index(loaded.output, loaded)
