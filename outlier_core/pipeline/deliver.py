"""Streams the source through the patch, validating it on its way to a staged output."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..config.checks import ColumnRules, PanderaSchema
from ..config.dataset import Dataset
from ..config.source import Destination
from ..io.destinations import Target, target_of
from ..io.frames import to_frame
from ..io.snapshot import Snapshot, TableSnapshot
from ..model.arrays import Ints, distinct
from ..model.results import Patch
from ..model.summary import Check
from ..stages.clean import KEEPS_VALUE
from ..stages.patch import patched
from ..stages.plan import resampled_dataset
from ..validation.audit import Ledger, audit
from ..validation.lazily import merged
from ..validation.outside import check_schema, load_schema
from ..validation.rules import check_rules, needs_whole_column
from .examine import Examined
from .opening import Opened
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

    def rules(self, *, whole: bool) -> dict[str, ColumnRules]:
        schema = self.dataset.output_schema
        rules = schema if isinstance(schema, dict) else {}
        return {name: own for name, own in rules.items() if needs_whole_column(own) == whole}


def deliveries(opened: Opened, examined: Examined, run_id: str) -> tuple[Delivery, Delivery]:
    """The cleaned table and the output. They differ where resampling comes after cleaning."""
    plan, resampled = opened.plan, examined.resampled
    checked = resampled if resampled and plan.resamples_first else opened.snapshot
    explained = _explained_cells(examined)
    cleaned = Delivery(
        checked, examined.whole.rows, examined.patch, explained, plan.checked, run_id
    )
    if resampled is None or plan.resamples_first:
        return cleaned, cleaned
    rows, dataset = sum(map(len, resampled.batches())), resampled_dataset(plan.checked)
    return cleaned, Delivery(resampled, rows, Patch.joined([]), {}, dataset, run_id)


def deliver(delivery: Delivery, target: Target | None, runner: Runner) -> list[Check]:
    """The result of every check on the cleaned data. Without a target, nothing is written."""
    slices: list[Slice] = [(None, 0, delivery.snapshot)]
    if runner.splits and (target is None or target.location.lower().endswith(".parquet")):
        parts = runner.part_count(delivery.rows, 0)
        slices = [(at, *piece) for at, piece in enumerate(delivery.snapshot.slices(parts))]
    ledgers, results = zip(
        *runner.each("validate", partial(_stream, delivery, target), slices), strict=True
    )
    flag_column = delivery.dataset.flag_column
    kept = delivery.rows - len(delivery.patch.dropped)
    checks = audit(reduce(add, ledgers), delivery.snapshot.schema, kept, flag_column)
    checks += merged(check for result in results for check in result)
    if delivery.rules(whole=True) or isinstance(delivery.dataset.output_schema, PanderaSchema):
        checks += runner.each("validate", _check_whole, [delivery])[0]
    return checks


def keep_rejected(cleaned: Delivery, folder: Path, runner: Runner) -> str | None:
    """Writes the dropped rows, as the source has them, and returns the file's name."""
    if not len(cleaned.patch.dropped):
        return None
    name = f"rejected{cleaned.snapshot.dialect.extension}"
    runner.each("reject", partial(_write_rejected, folder / name), [cleaned])
    return name


def _explained_cells(examined: Examined) -> dict[str, Ints]:
    findings = examined.findings
    changed = findings.loc[~findings["action"].isin([*KEEPS_VALUE, "excluded"]), ["row", "column"]]
    cells = dict(examined.coded_missing)
    for name, rows in changed["row"].groupby(changed["column"]):
        own = rows.to_numpy(int)
        cells[name] = distinct(own, cells[name]) if name in cells else own
    return cells


def _write_rejected(path: Path, cleaned: Delivery, runner: Runner) -> None:
    snapshot, dataset = cleaned.snapshot, cleaned.dataset
    rows = snapshot.take(cleaned.patch.dropped)
    rows = rows.append_column(dataset.flag_column, pa.repeat(True, len(rows)))
    target = target_of(Destination(path=str(path)), snapshot.dialect, date.today())
    target.stage(rows.to_batches(), snapshot, dataset, cleaned.run_id)
    target.commit(cleaned.run_id)


def _stream(
    delivery: Delivery, target: Target | None, piece: Slice, runner: Runner
) -> tuple[Ledger, list[Check]]:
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

    if target:
        target.stage(batches(), delivery.snapshot, dataset, delivery.run_id, number)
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
