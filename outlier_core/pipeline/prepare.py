"""From a source to the table that detectors check. The Python calls start here too."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..inference.names import folded
from ..io.snapshot import Snapshot
from ..io.sources import open_source
from ..model.errors import ConfigError, Problem
from ..model.results import Remark
from ..model.table import Table
from ..stages.findings import described, joined
from ..stages.load import load
from ..stages.plan import Plan, make_plan
from ..stages.resample import resample
from ..stages.screen import screen
from ..stages.timeline import Span, irregularities
from .runner import Runner


@dataclass(frozen=True)
class Prepared:
    table: Table
    snapshot: Snapshot
    """The cells of `table`: the source's, or the resampled ones."""
    screened: pa.Table
    """A line for each of its invalid cells and sentinels."""
    excluded: pd.DataFrame | None
    """Findings for the raw values that resampling kept out."""
    rows_read: int
    span: Span
    remarks: list[Remark]


def prepare(
    snapshot: Snapshot,
    plan: Plan,
    runner: Runner,
    groups: pa.Table | None = None,
    span: Span | None = None,
) -> Prepared:
    """For a partition, give its `groups` and the whole dataset's `span`."""

    def loaded() -> Prepared:
        table, screened = screen(load(snapshot, plan.source, groups), snapshot, plan.source)
        whole = span or Span.of(table)
        return Prepared(table, snapshot, screened, None, table.size, whole, irregularities(table))

    def resampled() -> Prepared:
        result = resample(raw.table, snapshot, plan.source, raw.span.start)
        excluded = described(raw.screened, raw.table, snapshot, plan.source)
        return replace(
            raw,
            table=result.table,
            snapshot=result.snapshot,
            screened=joined([]),
            excluded=excluded.assign(
                action="excluded", row=pd.array([None] * len(excluded), "Int64")
            ),
            remarks=raw.remarks + result.remarks,
        )

    raw = runner.stage("load", loaded)
    return runner.stage("resample", resampled) if plan.resamples_first else raw


def open_reference(plan: Plan, spool: Path) -> tuple[Snapshot, Plan] | None:
    if plan.source.reference is None:
        return None
    (spool / "reference").mkdir()
    with _about_the_reference():
        snapshot = open_source(plan.source.reference, spool / "reference")
    return plan_reference(snapshot, plan)


def plan_reference(snapshot: Snapshot, plan: Plan) -> tuple[Snapshot, Plan]:
    """A trusted source has the dataset's own roles, but may be plain values with no time."""
    dataset, present = plan.source, set(map(folded, snapshot.schema.names))
    roles = ["group_by", "geo", "columns", "missing", "circular", "resample"]
    if dataset.time and (dataset.resample or present >= set(map(folded, dataset.time.columns))):
        roles.append("time")
    keys = Dataset.model_construct(**{key: getattr(dataset, key) for key in roles})
    with _about_the_reference():
        return snapshot, make_plan(snapshot, keys, to_detect=False)


@contextmanager
def _about_the_reference() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(*(Problem(("reference",), p.message) for p in error.problems)) from None


def trusted_table(reference: tuple[Snapshot, Plan] | None, plan: Plan) -> Table | None:
    """The reference's checked table, under the dataset's column names."""
    if reference is None:
        return None
    table = prepare(*reference, Runner()).table
    names = plan.checked.numbers
    columns = {folded(name): column for name, column in table.columns.items()}
    return replace(table, columns={name: columns[folded(name)] for name in names})
