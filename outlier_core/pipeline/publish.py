"""The one commit point of a run, how a crash around it is settled, and what follows it."""

import shutil
from contextlib import suppress
from copy import copy

from ..config.file import Config
from ..config.source import Destination
from ..io.destinations import place_of
from ..model.errors import OutlierError
from ..model.summary import Paths, Summary
from ..report.page import write_error_page
from ..store.ledger import write_ledger, write_measures
from ..store.runs import RunStore, restrict, save_summary
from ..store.sequel import Sequel, write_sequel
from .alerts import send_alerts
from .destination import relative_location
from .judge import Judged
from .reporting import Reported
from .sequel import next_run
from .stage import stage

STOPPED = OutlierError("The run was stopped before it finished. It published nothing.")
_PUBLISHING = "publishing"


@stage
def publish(reported: Reported) -> Summary:
    """Stores the run, swaps its output in if it passed, and sends alerts."""
    run, summary, opened = reported.run, reported.summary, reported.opened
    store, target = run.store, copy(opened.target)
    save_summary(summary.model_copy(update={"published": False}), run.draft)
    restrict(opened.snapshot.mode, *run.draft.rglob("*"))
    if not summary.published:
        if not run.dry_run:
            target.discard(run.id)
        store.keep(run.draft, summary)
        _remember(reported.judged)
        return follow_up(run.config, summary)

    place = relative_location(target, store.folder)

    def record(signature: str) -> None:
        # Until the swap is done, the destination may be either the old output or the new.
        store.set_written(place, [opened.signature, signature])
        store.set_marker(_PUBLISHING, {"run": run.id, "target": place})
        if run.draft.exists():
            store.keep(run.draft, summary)

    sequel = next_run(reported.judged)
    target.signs = sequel.window if sequel else None
    target.commit(run.id, record)
    _mark_published(store, summary)
    _remember(reported.judged, sequel)
    return follow_up(run.config, summary)


def settle(config: Config, store: RunStore) -> Summary | None:
    """Finds out whether a run that was stopped while publishing got as far as the swap.

    Returns it if it did not.
    """
    pending, dataset = store.marker(_PUBLISHING), config.datasets.get(store.folder.name)
    for summary in store.summaries([pending["run"]] if pending and dataset else []):
        assert dataset
        if summary.status != "passed" or summary.published:
            continue
        destination = dataset.destination or Destination(path=str(store.folder / pending["target"]))
        target = place_of(destination, summary.started.astimezone().date())
        if relative_location(target, store.folder) != pending["target"]:
            continue
        if not any(map(target.has_signature, store.written(pending["target"])[-1:])):
            return record_error(store, summary, STOPPED)
        _mark_published(store, summary)
    return None


def record_error(store: RunStore, summary: Summary, error: OutlierError) -> Summary:
    """Stores a run that could not finish, in place of whatever it had stored."""
    update = {"status": "error", "exit_code": error.exit_code, "error": str(error)}
    summary = summary.model_copy(
        update=update | {"published": False, "rows_written": 0, "paths": Paths()}
    )
    draft = store.work / f"{summary.run_id}.error"
    try:
        draft.mkdir(parents=True)
        write_error_page(summary, store, draft)
        save_summary(summary, draft)
        shutil.rmtree(store.folder_of(summary), ignore_errors=True)
        store.keep(draft, summary)
    except OSError:  # the error may be that the disk is full
        return summary.model_copy(update={"paths": Paths(report=None)})
    with suppress(OSError):
        store.work.rmdir()
    return summary


def follow_up(config: Config, summary: Summary) -> Summary:
    """Alerts and pruning, neither of which may lose the run. Gives it absolute paths."""
    store, unsent = RunStore(config.output / summary.dataset), 0
    summary, dataset = store.located(summary), config.datasets.get(summary.dataset)
    if summary.dry_run:
        return summary
    with suppress(OSError):
        if config.notify:
            unsent = send_alerts(store, summary, config.notify, config.report_url)
        if dataset and dataset.keep_runs:
            store.prune(dataset.keep_runs)
    return summary.model_copy(update={"unsent_alerts": unsent})


def _remember(judged: Judged, sequel: Sequel | None = None) -> None:
    """If this fails, the next run judges the same periods again."""
    store, judgement = judged.run.store, judged.judgement
    if judgement and not judged.run.dry_run:
        with suppress(OSError):
            write_measures(store, judgement.measures)
            write_ledger(store, judgement.ledger)
            if sequel:
                write_sequel(store, sequel)
            restrict(judged.examined.opened.snapshot.mode, *store.folder.glob(".*.arrow"))


def _mark_published(store: RunStore, summary: Summary) -> None:
    # The data is out, so the run has passed. If this fails, the next run does it.
    with suppress(OSError):
        save_summary(summary.model_copy(update={"published": True}), store.folder_of(summary))
