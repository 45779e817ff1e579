"""Everything that can be refused before any work is done. `outliers check` stops here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..config.checks import PanderaSchema
from ..config.file import Config
from ..io.destinations import Target
from ..io.snapshot import Snapshot
from ..io.sources import open_source, temporary_spool
from ..model.errors import ConfigError, OutlierError, Problem, explained
from ..stages.plan import Plan, check_flag_column, make_plan, resampled_names
from ..validation.drift import FEWEST_RUNS
from .prepare import open_reference
from .publish import safe_target


@dataclass(frozen=True)
class Opened:
    snapshot: Snapshot
    plan: Plan
    reference: tuple[Snapshot, Plan] | None
    target: Target


def open_dataset(
    config: Config, name: str, spool: Path, day: date, snapshot: Snapshot | None = None
) -> Opened:
    dataset = config.datasets[name]
    assert dataset.source
    snapshot = snapshot or open_source(dataset.source, spool)
    problems: list[Problem] = []
    with _noting(problems):
        target = safe_target(config, name, snapshot.dialect, day)
    with _noting(problems):
        if isinstance(dataset.output_schema, PanderaSchema):
            from ..validation.outside import load_schema

            load_schema(dataset.output_schema)
    with _noting(problems):
        plan = make_plan(snapshot, dataset)
        names = resampled_names(plan.source) if dataset.resample else snapshot.schema.names
        check_flag_column(dataset.flag_column, names)
        reference = open_reference(plan, spool)
    if dataset.fail_if.drift and (dataset.keep_runs or FEWEST_RUNS) < FEWEST_RUNS:
        problems.append(
            Problem(("keep_runs",), f"Judging drift needs at least {FEWEST_RUNS} runs.")
        )
    if problems:
        raise ConfigError(*problems)
    return Opened(snapshot, plan, reference, target)


def check_dataset(config: Config, name: str) -> Opened | OutlierError:
    """The dataset as a run would open it, or why it cannot be opened. Writes nothing."""
    try:
        with temporary_spool() as spool:
            return open_dataset(config, name, spool, date.today())
    except ConfigError as error:
        return explained(config.placed(name, error))
    except Exception as error:
        return explained(error)


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        problems += error.problems
