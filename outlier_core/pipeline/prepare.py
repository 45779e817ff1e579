"""From a source to the table that detectors check. The Python calls start here too."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..errors import ConfigError, Problem
from ..io.snapshot import Snapshot
from ..io.sources import open_source
from ..results import Remark
from ..roles.names import folded
from ..stages.findings import described, joined
from ..stages.load import load
from ..stages.plan import Plan, make_plan
from ..stages.resample import resample
from ..stages.screen import screen
from ..stages.timeline import Span, irregularities
from ..table import Table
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
    """The trusted source, to be read with the same roles as the dataset's own."""
    dataset = plan.source
    if dataset.reference is None:
        return None
    try:
        (spool / "reference").mkdir()
        snapshot = open_source(dataset.reference, spool / "reference")
        roles = ("time", "group_by", "geo", "columns", "missing", "circular", "resample")
        keys = {key: getattr(dataset, key) for key in roles}
        own = make_plan(snapshot, Dataset.model_construct(**keys), to_detect=False)
    except ConfigError as error:
        raise ConfigError(*(Problem(("reference",), p.message) for p in error.problems)) from None
    return snapshot, own


def trusted_table(reference: tuple[Snapshot, Plan] | None, plan: Plan) -> Table | None:
    """The reference's checked table, under the dataset's column names."""
    if reference is None:
        return None
    table = prepare(*reference, Runner()).table
    names = [*(plan.checked.columns or []), *plan.checked.coordinates]
    columns = {folded(name): column for name, column in table.columns.items()}
    return replace(table, columns={name: columns[folded(name)] for name in names})
