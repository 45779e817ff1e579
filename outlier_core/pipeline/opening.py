"""Everything that can be refused before any work is done. `outliers check` stops here."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from attrs import evolve, frozen

from ..config.checks import PanderaSchema
from ..config.file import Config
from ..io import sources
from ..io.scratch import scratch_folder
from ..io.snapshot import Snapshot
from ..io.targets.base import Target
from ..model.deadline import until
from ..model.errors import ConfigError, OutlierError, Problem, explained
from ..model.table import Table
from ..model.wording import moment
from ..stages.plan import Plan, check_added_columns, make_plan, resampled_names
from ..stages.reference import read_reference
from ..stages.reviews import with_reviews
from ..store.reviews import read_reviews, reviews_path
from ..store.runs import restrict
from ..store.sequel import Sequel
from ..validation.departures import FEWEST
from ..validation.inspection import bound_rules
from ..validation.outside import load_schema
from ..validation.rules import BoundRule
from . import aside
from .destination import safe_target
from .incremental import Increment, obstacle, open_increment
from .stage import Result, Run, stage


@frozen(repr=False)
class Scanned:
    """A source that `scan` has opened already, and what it assumed."""

    snapshot: Snapshot
    notes: Sequence[str]


@frozen(repr=False)
class Opened(Result):
    snapshot: Snapshot
    plan: Plan
    reference: Table | None
    rules: list[BoundRule]
    target: Target
    signature: str | None
    """The destination's, where it had to be known."""
    notes: Sequence[str]
    sequel: Sequel | None = None
    """Where an incremental run goes on from. The rows of its context lead the snapshot."""
    rows_read: int | None = None
    """By an incremental run, from the source."""
    sample: Table | None = None
    """For a cluster's partitions: the groups that checks consult."""

    @property
    def context_rows(self) -> int:
        return len(self.sequel.context) if self.sequel else 0


@stage
def open_source(run: Run, scanned: Scanned | None = None) -> Opened:
    """Fetches the source, matches the config to its columns, and checks the destination."""
    shutil.rmtree(run.spool, ignore_errors=True)  # an earlier try may have left some
    run.spool.mkdir(0o700)
    opened = _opened(run, run.spool, scanned)
    restrict(opened.snapshot.mode, run.store.folder, run.draft)
    if not run.dry_run:
        opened.target.tidy()
    aside.start(run, sum(file.path.stat().st_size for file in opened.snapshot.files))
    return opened


def check_dataset(config: Config, name: str) -> Opened | OutlierError:
    """The dataset as a run would open it, or why it cannot be opened. Writes nothing."""
    run = Run(config, name, datetime.now(UTC))
    try:
        with scratch_folder() as spool, until(run.deadline):
            return sources.with_retries(lambda: _opened(run, spool, None, may_be_partial=False))
    except ConfigError as error:
        return explained(config.placed(name, error))
    except Exception as error:
        return explained(error)


def _opened(run: Run, spool: Path, scanned: Scanned | None, may_be_partial: bool = True) -> Opened:
    dataset = run.dataset
    assert dataset.source
    attempt = open_increment(run, spool) if dataset.incremental and may_be_partial else None
    increment = attempt if isinstance(attempt, Increment) else None
    opened = scanned or increment
    snapshot = opened.snapshot if opened else sources.open_source(dataset.source, spool)
    problems: list[Problem] = []
    with _noting(problems):
        if isinstance(dataset.output_schema, PanderaSchema):
            load_schema(dataset.output_schema)
    with _noting(problems):
        plan = make_plan(snapshot, dataset, remembered=run.store.measured_before())
        plan = with_reviews(plan, snapshot, read_reviews(reviews_path(run.config, run.name)))
        names = resampled_names(plan.source) if dataset.resample else snapshot.schema.names
        check_added_columns(plan.checked, names)
        reference, rules = read_reference(plan, spool), bound_rules(snapshot, plan.source)
        if plan.source.geo:
            snapshot.dialect = replace(snapshot.dialect, point=plan.source.geo[0].columns)
    with _noting(problems):
        target, signature = safe_target(run, snapshot)
    if dataset.fail_if.drift and not dataset.check_last and (dataset.keep_runs or FEWEST) < FEWEST:
        problems.append(Problem(("keep_runs",), f"Judging drift needs at least {FEWEST} runs."))
    if problems:
        raise ConfigError(*problems)
    notes = [*(scanned.notes if scanned else ()), *snapshot.notes]
    whole = Opened(run, snapshot, plan, reference, rules, target, signature, notes)
    if increment:
        target.replaces = increment.sequel.window
        notes.append(f"An incremental run, from {moment(increment.sequel.window.since)} on.")
        return evolve(whole, sequel=increment.sequel, rows_read=increment.rows_read)
    if attempt:
        notes.append(f"A full run, as {obstacle(plan.source, snapshot, target) or attempt}.")
    return whole


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        problems += error.problems
