"""A trusted source, as the table that checks learn from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..config.dataset import Dataset
from ..inference.names import folded
from ..io.snapshot import Snapshot
from ..io.sources import open_source
from ..model.errors import ConfigError, Problem
from ..model.table import Table
from .plan import Plan, make_plan
from .prepare import prepare


def read_reference(plan: Plan, spool: Path) -> Table | None:
    if plan.source.reference is None:
        return None
    with _about_the_reference():
        snapshot = open_source(plan.source.reference, spool)
    return reference_table(snapshot, plan)


def reference_table(snapshot: Snapshot, plan: Plan) -> Table:
    """It has the dataset's own roles and names, but may be plain values with no time."""
    dataset, present = plan.source, set(map(folded, snapshot.schema.names))
    roles = ["group_by", "geo", "columns", "missing", "circular", "resample"]
    if dataset.time and (dataset.resample or present >= set(map(folded, dataset.time.columns))):
        roles.append("time")
    keys = Dataset.model_construct(**{key: getattr(dataset, key) for key in roles})
    with _about_the_reference():
        table = prepare(snapshot, make_plan(snapshot, keys, to_detect=False)).table
    columns = {folded(name): column for name, column in table.columns.items()}
    return replace(table, columns={name: columns[folded(name)] for name in plan.checked.numbers})


@contextmanager
def _about_the_reference() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(*(Problem(("reference",), p.message) for p in error.problems)) from None
