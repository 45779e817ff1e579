"""One run of one dataset, without Prefect. `outlier_flows` calls the same stages as tasks."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from ..config.file import Config
from ..io.sources import with_retries
from ..model.summary import Summary
from .examine import Examined, clean, detect, load, profile, resample
from .judge import judge
from .lifecycle import RunFailed, running
from .opening import Opened, Scanned, open_source
from .publish import publish
from .reporting import draw, report
from .validate import validate


def run_dataset(
    config: Config, name: str, *, dry_run: bool = False, scanned: Scanned | None = None
) -> Summary:
    """The run's summary, with absolute paths. Whatever goes wrong ends up in it."""
    try:
        with running(config, name, dry_run=dry_run) as run, ThreadPoolExecutor(1) as beside:
            examined = examine(with_retries(lambda: open_source(run, scanned)))
            figures = beside.submit(copy_context().run, draw, examined)
            judged = judge(examined, validate(examined))
            return publish(report(judged, figures.result()))
    except RunFailed as failure:
        return Summary(**failure.summaries[0])


def examine(opened: Opened) -> Examined:
    """The table is freed when this returns."""
    loaded = load(opened)
    return profile(clean(detect(resample(loaded) if opened.plan.resamples_first else loaded)))
