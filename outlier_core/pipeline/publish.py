"""The one commit point of a run, what it may replace, and how a crash around it is settled."""

import os
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import pandas as pd

from ..config.file import Config
from ..config.source import Destination, Source
from ..io.destinations import Target, collides, target_of
from ..io.snapshot import Dialect
from ..model.errors import ConfigError, OutlierError, Problem
from ..model.fields import is_url
from ..model.summary import Paths, Summary
from ..report.page import write_page
from ..report.run import Run
from ..store.runs import RunStore, save_summary, start_of

_WRITTEN, _PUBLISHING = "written", "publishing"
_STOPPED = OutlierError("The run was stopped before it finished. It published nothing.")


def safe_target(config: Config, name: str, dialect: Dialect, day: date) -> Target:
    """Where the cleaned data goes, unless writing there could destroy something."""
    dataset, store = config.datasets[name], RunStore(config.output / name)
    default = Destination(path=str(store.folder / f"cleaned{dialect.extension}"))
    destination = dataset.destination or default
    target = target_of(destination, dialect, day)
    for other, keys in config.datasets.items():
        claims: dict[str, Source | Destination | None] = {
            "source": keys.source,
            "reference": keys.reference,
        }
        if other != name:
            claims["destination"] = keys.destination
        for role, claim in claims.items():
            if claim and collides(destination, claim):
                raise _refusal(
                    f"{target.location} is also the {role} of '{other}'. Choose another."
                )
    if dataset.destination is None:
        return target
    if destination.path and not is_url(destination.path):
        path, output = Path(destination.path).resolve(), config.output.resolve()
        owner, *inner = path.relative_to(output).parts if output in path.parents else ("",)
        if owner in config.datasets and (owner != name or inner[:1] == ["runs"]):
            raise _refusal(f"{target.location} is among the records of '{owner}'. Choose another.")
    ours = store.marker(_WRITTEN).get(_identity(target, store), [])
    if not (dataset.overwrite or destination.overwrite or target.signature() in [None, *ours]):
        raise _refusal(
            f"{target.location} exists, and this dataset's runs did not write it. "
            "Choose another destination, or set 'overwrite: true' to replace it."
        )
    return target


def publish(store: RunStore, draft: Path, summary: Summary, target: Target) -> Summary:
    """Stores the run, swaps the staged output in, and marks the run published."""
    written = store.marker(_WRITTEN)
    # Until the swap is done, the destination may be either the old output or the new.
    written[_identity(target, store)] = [
        target.signature(),
        target.staged_signature(summary.run_id),
    ]
    store.set_marker(_WRITTEN, written)
    store.set_marker(_PUBLISHING, {"run": summary.run_id, "target": _identity(target, store)})
    store.keep(draft, summary.model_copy(update={"published": False}))
    target.commit(summary.run_id)
    _mark_published(store, summary)
    return summary


def record_error(store: RunStore, summary: Summary, error: OutlierError) -> Summary:
    """Stores a run that could not finish, in place of whatever it had stored."""
    update = {"status": "error", "exit_code": error.exit_code, "error": str(error)}
    summary = summary.model_copy(
        update=update | {"published": False, "rows_written": 0, "paths": Paths()}
    )
    draft = store.work / f"{summary.run_id}.error"
    try:
        draft.mkdir(parents=True)
        write_page(Run(summary, None, pd.DataFrame(), pd.DataFrame(), None), [], draft)
        shutil.rmtree(store.folder_of(summary), ignore_errors=True)
        store.keep(draft, summary)
    except OSError:  # the error may be that the disk is full
        return summary.model_copy(update={"paths": Paths(report=None)})
    return summary


def tidy_work(store: RunStore) -> Summary | None:
    """Clears what a stopped run left in the dataset's folder, and enters it in the history."""
    run_id = next((draft.stem for draft in store.work.glob("*.run")), None)
    shutil.rmtree(store.work, ignore_errors=True)
    if run_id is None:
        return None
    run = Summary(
        dataset=store.folder.name, run_id=run_id, status="error", started=start_of(run_id)
    )
    return record_error(store, run, _STOPPED)


def settle(store: RunStore, config: Config, name: str, dialect: Dialect, target: Target) -> None:
    """Finds out whether a run that was stopped while publishing got as far as the swap."""
    pending = store.marker(_PUBLISHING)
    for summary in store.summaries([pending["run"]] if pending else []):
        destination = config.datasets[name].destination
        day = summary.started.astimezone().date()
        then = target_of(destination, dialect, day) if destination else target
        if (
            summary.status != "passed"
            or summary.published
            or _identity(then, store) != pending["target"]
        ):
            continue
        if then.staged_signature(summary.run_id) is None:
            _mark_published(store, summary)
        else:
            record_error(store, summary, _STOPPED)
    target.tidy()


def _mark_published(store: RunStore, summary: Summary) -> None:
    # The data is out, so the run has passed. If this fails, the next run does it.
    with suppress(OSError):
        save_summary(summary.model_copy(update={"published": True}), store.folder_of(summary))


def relative_location(target: Target, folder: Path) -> str:
    """A local path from the folder, so that both can move together; any other as it is."""
    local = Path(target.location).is_absolute()
    return os.path.relpath(target.location, folder) if local else target.location


def _identity(target: Target, store: RunStore) -> str:
    return relative_location(target, store.folder)


def _refusal(message: str) -> ConfigError:
    return ConfigError(Problem(("destination",), message))
