"""A dataset's folder of runs. These, with a few small marker files, are its whole history."""

import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..model.fields import is_url
from ..model.summary import Paths, Shape, Summary
from ..validation.departures import FEWEST

SUMMARY, SHAPE, NEW_NORMAL = "summary.json", "shape.json", "new_normal"
_BASELINE_RUNS = 30
_RUN_ID = "%Y%m%d-%H%M%S-%f"


def write_atomically(path: Path, content: str | bytes) -> None:
    """Callers hold a lock, so one temporary name serves, and a crash leaves at most that one."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def relative_path(path: str | Path, folder: Path) -> str:
    """On Windows, a path on another drive stays absolute."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:
        return str(path)


def run_id_at(moment: datetime) -> str:
    return moment.strftime(_RUN_ID)


def start_of(run_id: str) -> datetime:
    return datetime.strptime(run_id, _RUN_ID).replace(tzinfo=UTC)


@dataclass(frozen=True)
class RunStore:
    folder: Path

    @property
    def runs(self) -> Path:
        return self.folder / "runs"

    @property
    def work(self) -> Path:
        """Holds the run in progress, and whatever a crash left."""
        return self.folder / ".work"

    def lock(self, seconds: float = -1) -> FileLock:
        """Makes runs of the dataset take turns. The system frees it if its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock", timeout=seconds)

    def run_ids(self) -> list[str]:
        """Newest first."""
        names = (entry.name for entry in os.scandir(self.runs)) if self.runs.is_dir() else ()
        return sorted((name for name in names if name[:8].isdigit()), reverse=True)

    def summaries(self, run_ids: list[str] | None = None) -> Iterator[Summary]:
        """Newest first. A damaged or half-deleted folder does not hide the others."""
        for run_id in self.run_ids() if run_ids is None else run_ids:
            with suppress(OSError, ValueError):
                yield Summary.model_validate_json((self.runs / run_id / SUMMARY).read_bytes())

    def folder_of(self, summary: Summary) -> Path:
        return (self.folder / "dry-run" if summary.dry_run else self.runs) / summary.run_id

    def keep(self, draft: Path, summary: Summary) -> None:
        """Moves a finished folder into place. Only the latest dry run is kept."""
        folder = self.folder_of(summary)
        if summary.dry_run:
            shutil.rmtree(folder.parent, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)

    def located(self, summary: Summary) -> Summary:
        """The summary with absolute paths."""
        folder = self.folder_of(summary)

        def absolute(path: Any) -> Any:
            if isinstance(path, list):
                return [absolute(item) for item in path]
            return path if path is None or is_url(path) else os.path.normpath(folder / path)

        paths = Paths(**{key: absolute(path) for key, path in summary.paths})
        return summary.model_copy(update={"paths": paths})

    def marker(self, name: str) -> dict[str, Any]:
        path = self.folder / f".{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def set_marker(self, name: str, content: dict[str, Any]) -> None:
        write_atomically(self.folder / f".{name}.json", json.dumps(content))

    def shape(self, run_id: str) -> Shape | None:
        with suppress(OSError, ValueError):
            return Shape.model_validate_json((self.runs / run_id / SHAPE).read_bytes())
        return None

    def measured_before(self) -> list[str]:
        """The columns that the last run with data read as numbers."""
        shape = next(filter(None, map(self.shape, self.run_ids())), None)
        return shape.measured if shape else []

    def baseline(self) -> list[Shape]:
        """What drift is judged against, oldest first."""
        runs = reversed(list(islice(self._normal_runs(), _BASELINE_RUNS)))
        return list(filter(None, map(self.shape, runs)))

    def latest_with_data(self) -> Summary | None:
        return next((run for run in self.summaries() if run.status != "error"), None)

    def accept(self, run: Summary) -> None:
        """Makes the run's data part of what is normal."""
        (self.folder_of(run) / NEW_NORMAL).touch()

    def is_accepted(self, run_id: str) -> bool:
        return (self.runs / run_id / NEW_NORMAL).exists()

    def written(self, place: str) -> list[str | None]:
        """The signatures that a destination had before and after the last run that wrote it."""
        signatures: list[str | None] = self.marker("written").get(place, [])
        if "table" in signatures:  # format 1 noted only that it wrote the table
            published = (
                run for run in self.summaries() if run.published and run.paths.cleaned == place
            )
            return [str(run.rows_written) for run in islice(published, 1)]
        return signatures

    def set_written(self, place: str, signatures: list[str | None]) -> None:
        self.set_marker("written", self.marker("written") | {place: signatures})

    def prune(self, keep: int) -> None:
        """While the dataset fails, a few passing runs stay too, or drift would forget them."""
        run_ids, normal = self.run_ids(), list(islice(self._normal_runs(), FEWEST))
        spared = [] if normal[:1] == run_ids[:1] else normal
        self.work.mkdir(exist_ok=True)  # moved first, so that no half-deleted run is ever seen
        for run_id in run_ids[keep:]:
            if run_id not in spared:
                shutil.rmtree((self.runs / run_id).rename(self.work / f"{run_id}.old"))

    def _normal_runs(self) -> Iterator[str]:
        """Those that passed without drift or were accepted, newest first."""
        for run in self.summaries():
            if self.is_accepted(run.run_id) or (run.status == "passed" and not run.has_drifted):
                yield run.run_id


def save_summary(summary: Summary, folder: Path) -> None:
    write_atomically(folder / SUMMARY, summary.model_dump_json(indent=2))


def restrict(mode: int, *paths: Path) -> None:
    """Takes away the permissions that `mode` lacks."""
    for path in paths if mode != 0o777 else ():
        if (held := stat.S_IMODE(path.stat().st_mode)) & 0o777 & ~mode:
            path.chmod(held & (mode | 0o7000))
