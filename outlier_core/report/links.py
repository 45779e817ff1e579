"""Where a run's files are: from another page, and on the web."""

from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from urllib.parse import quote

from ..model.fields import is_url
from ..model.summary import Summary
from ..store.runs import RunStore


def run_folder(run: Summary, dataset_folder: str) -> str:
    """As a link from the output folder."""
    parts = dataset_folder, "dry-run" if run.dry_run else "runs", run.run_id
    return "/".join(quote(part, safe="") for part in parts)


def report_link(run: Summary, report_url: str | None) -> str | None:
    """The address of the run's page. Its path, where the output folder is not served."""
    if not (report_url and run.paths.report):
        return run.paths.report
    return f"{report_url.rstrip('/')}/{run_folder(run, run.dataset)}/report.html"


def file_link(path: str, folder: str = "") -> str | None:
    """A summary's path as a link. None for what a browser cannot open, such as a database table."""
    return (
        None
        if is_url(path)
        else Path(normpath(Path(folder, quote(Path(path).as_posix())))).as_posix()
    )


@dataclass(frozen=True)
class LastGood:
    """The newest run that published, with links from the output folder."""

    run: Summary
    report: str
    output: str | None


def last_good(store: RunStore) -> LastGood | None:
    if not (run := next((run for run in store.summaries() if run.published), None)):
        return None
    folder = run_folder(run, store.folder.name)
    output = file_link(run.paths.cleaned, folder) if run.paths.cleaned else None
    return LastGood(run, f"{folder}/report.html", output)
