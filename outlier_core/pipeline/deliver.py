"""Streams the source through the patch, validating it on its way to a staged output."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa

from ..arrays import Ints
from ..config.checks import ColumnRules, PanderaSchema
from ..config.dataset import Dataset
from ..io.destinations import Target
from ..io.frames import to_frame
from ..io.snapshot import Snapshot, TableSnapshot
from ..results import Patch
from ..runs.summary import Check
from ..stages.patch import patched
from ..validation.audit import Ledger, audit
from ..validation.lazily import merged
from ..validation.outside import check_schema, load_schema
from ..validation.rules import check_rules, needs_whole_column
from .runner import Runner

Slice = tuple[int | None, int, Snapshot]
"""Its number in a folder of parts, its first row, and its rows."""


@dataclass(frozen=True)
class Delivery:
    snapshot: Snapshot
    rows: int
    patch: Patch
    explained: dict[str, Ints]
    """The cells that may change, going by the findings and not by the patch."""
    dataset: Dataset
    run_id: str
    target: Target | None
    """None validates without writing."""

    def rules(self, *, whole: bool) -> dict[str, ColumnRules]:
        schema = self.dataset.output_schema
        rules = schema if isinstance(schema, dict) else {}
        return {name: own for name, own in rules.items() if needs_whole_column(own) == whole}


def deliver(delivery: Delivery, runner: Runner, as_folder: bool) -> list[Check]:
    """The result of every check on the cleaned data."""
    slices: list[Slice] = [(None, 0, delivery.snapshot)]
    if as_folder:
        parts = runner.part_count(delivery.rows, 0)
        slices = [(at, *piece) for at, piece in enumerate(delivery.snapshot.slices(parts))]
    ledgers, results = zip(
        *runner.each("validate", partial(_stream, delivery), slices), strict=True
    )
    flag_column = delivery.dataset.flag_column
    checks = audit(reduce(add, ledgers), delivery.snapshot.schema, delivery.rows, flag_column)
    checks += merged(check for result in results for check in result)
    if delivery.rules(whole=True) or isinstance(delivery.dataset.output_schema, PanderaSchema):
        checks += runner.each("validate", _check_whole, [delivery])[0]
    return checks


def write_rejected(delivery: Delivery, runner: Runner) -> None:
    """Writes the dropped rows, as the source has them, to the delivery's target."""
    assert delivery.target
    rows = delivery.snapshot.take(delivery.patch.dropped)
    rows = rows.append_column(delivery.dataset.flag_column, pa.repeat(True, len(rows)))
    delivery.target.stage(rows.to_batches(), delivery.snapshot, delivery.dataset, delivery.run_id)
    delivery.target.commit(delivery.run_id)


def _stream(delivery: Delivery, piece: Slice, runner: Runner) -> tuple[Ledger, list[Check]]:
    number, start, snapshot = piece
    dataset, rules = delivery.dataset, delivery.rules(whole=False)
    ledger, checks = Ledger(), []

    def batches() -> Iterator[pa.RecordBatch]:
        for step in patched(snapshot, delivery.patch, dataset.flag_column, start=start):
            ledger.enter(step, delivery.explained)
            if rules:
                cells = pa.table(step.cleaned)
                checks.extend(check_rules(cells, step.rows, rules, dataset, snapshot.dialect))
            runner.progress("validate", (step.start + len(step.source)) / max(delivery.rows, 1))
            yield step.cleaned

    if delivery.target:
        delivery.target.stage(batches(), delivery.snapshot, dataset, delivery.run_id, number)
    else:
        deque(batches(), maxlen=0)
    return ledger, merged(checks)


def _check_whole(delivery: Delivery, runner: Runner) -> list[Check]:
    """The checks that need whole columns at once."""
    dataset, snapshot, rules = delivery.dataset, delivery.snapshot, delivery.rules(whole=True)
    columns = [name for name in snapshot.schema.names if name in rules] or None
    steps = patched(snapshot, delivery.patch, dataset.flag_column, columns)
    cells = pa.Table.from_batches([step.cleaned for step in steps])
    rows = np.delete(np.arange(delivery.rows), delivery.patch.dropped)
    if not isinstance(dataset.output_schema, PanderaSchema):
        return check_rules(cells, rows, rules, dataset, snapshot.dialect)
    schema = load_schema(dataset.output_schema)
    if dataset.flag_column not in schema.columns:  # a strict schema describes the source
        cells = cells.drop_columns(dataset.flag_column)
    frame = to_frame(TableSnapshot(cells, snapshot.dialect), dataset).set_axis(rows)
    return check_schema(schema, frame, dataset.output_schema.name)
