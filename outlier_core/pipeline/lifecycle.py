"""Around the stages: taking turns, clearing up after a crash, and recording what went wrong."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from filelock import Timeout

from ..config.file import Config
from ..io.destinations import tidy_destination
from ..model.deadline import Deadline, until
from ..model.errors import ConfigError, OutlierError, explained
from ..model.summary import Paths, Summary
from ..report.verdict import verdict
from ..store.runs import RunStore, run_id_at, start_of
from . import aside
from .describe import begun
from .publish import STOPPED, follow_up, record_error, settle
from .stage import Run

_TIDYING = timedelta(seconds=10)


class RunFailed(OutlierError):
    """Some dataset did not pass. `summaries` has every dataset that was tried."""

    def __init__(self, summaries: list[dict[str, Any]]) -> None:
        super().__init__(summaries)
        self.summaries = summaries
        self.exit_code = max(summary["exit_code"] for summary in summaries)

    def __str__(self) -> str:
        failed = (Summary(**summary) for summary in self.summaries if summary["exit_code"])
        return " ".join(map(verdict, failed))

    def __repr__(self) -> str:  # Prefect logs this, and summaries quote the data
        return f"RunFailed({str(self)!r})"


@contextmanager
def running(config: Config, name: str, *, dry_run: bool = False) -> Iterator[Run]:
    """Holds the dataset's lock. An error in the block is recorded, alerted and raised anew."""
    run = Run(config, name, datetime.now(UTC), dry_run)
    store = run.store
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(store.lock(run.deadline.seconds_left))
        except OSError as error:
            raise _not_begun(run, error) from None
        cleanup.callback(shutil.rmtree, store.work, ignore_errors=True)
        try:
            if not dry_run:
                # Told now, as whatever killed that run may kill this one too.
                record_stopped(config, store)
            run = Run(config, name, datetime.now(UTC), dry_run)  # it may have waited for its turn
            run.draft.mkdir(parents=True)
            cleanup.callback(aside.finish, run)
            yield run
        except Exception as error:
            placed = config.placed(name, error) if isinstance(error, ConfigError) else error
            shutil.rmtree(store.work, ignore_errors=True)
            _unstage(run)
            summary = follow_up(config, record_error(store, begun(run), explained(placed)))
            raise RunFailed([summary.model_dump(mode="json")]) from None


def record_stopped(config: Config, store: RunStore) -> None:
    """Clears what a killed run left, and enters it in the history. The caller holds the lock."""
    run_id = next((draft.stem for draft in store.work.glob("*.run")), None)
    shutil.rmtree(store.work, ignore_errors=True)
    if run_id:
        name, started = store.folder.name, start_of(run_id)
        summary = Summary(dataset=name, run_id=run_id, status="error", started=started)
        follow_up(config, record_error(store, summary, STOPPED))
    elif stopped := settle(config, store):
        follow_up(config, stopped)


def refuse(config: Config, name: str, error: OutlierError, dry_run: bool = False) -> Summary:
    """Records, and alerts, that a dataset could not run. Its keys need not be known."""
    store, started = RunStore(config.output / name), datetime.now(UTC)
    summary = Summary(
        dataset=name, run_id=run_id_at(started), status="error", started=started, dry_run=dry_run
    )
    with ExitStack() as cleanup:
        with suppress(OSError):  # a run that hangs on to the lock must not hold up the news
            cleanup.enter_context(store.lock(_TIDYING.total_seconds()))
        return follow_up(config, record_error(store, summary, explained(error)))


def _not_begun(run: Run, error: OSError) -> RunFailed:
    if isinstance(error, Timeout):
        summary = refuse(
            run.config,
            run.name,
            OutlierError(f"An earlier run is still going. {run.deadline.error}"),
            run.dry_run,
        )
    else:
        update = {
            "error": f"Cannot write to the output folder. {explained(error)}",
            "paths": Paths(report=None),
        }
        summary = follow_up(run.config, begun(run).model_copy(update=update))
    return RunFailed([summary.model_dump(mode="json")])


def _unstage(run: Run) -> None:
    # The next run tidies what this one cannot.
    with suppress(Exception), until(Deadline(_TIDYING, datetime.now(UTC).timestamp())):
        tidy_destination(run.dataset.destination, run.store.folder)
