"""What is noted of the source's rows before any detector runs: findings, measures and periods."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from attrs import frozen

from ..config.dataset import Dataset
from ..io.cells import is_moment
from ..io.hashes import row_hashes
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints, Mask, mask_of
from ..model.calendar import Calendar
from ..model.finding import Findings
from ..model.table import Table
from ..stages.duplicates import are_repeats
from ..stages.measures import measure_rows, measure_slots
from ..stages.watched import watch
from ..validation.inspection import inspect
from .opening import Opened
from .periods import Periods

_SAMPLE_ROWS = 5000


@frozen(repr=False)
class Survey:
    findings: Findings
    """Rows count in the source."""
    measures: pd.DataFrame
    """Of what no detector judges."""
    periods: Periods | None = None


def calendar_of(table: Table, dataset: Dataset) -> Calendar | None:
    return (
        Calendar(dataset.check_last, table.time.zone) if dataset.check_last and table.time else None
    )


def period_numbers(table: Table, opened: Opened) -> Ints | None:
    """Each row's period. The rows that an incremental run only consults have none."""
    calendar = calendar_of(table, opened.plan.source)
    if calendar is None or table.time is None:
        return None
    numbers = calendar.numbers(table.time)
    numbers[: opened.context_rows] = NO_TIME
    return numbers


def survey_of(opened: Opened, table: Table | None, periods: Ints | None) -> Survey:
    """Of the table, only the times are needed, and only if there are periods."""
    snapshot, dataset = opened.snapshot, opened.plan.source
    columns = watch(snapshot, dataset)
    findings = inspect(snapshot, dataset, opened.rules, columns)
    if not (dataset.check_last or dataset.fail_if.drift):  # hashing every cell takes a while
        return Survey(findings, measure_rows(columns, {}, periods))

    whole, content = row_hashes(snapshot, snapshot.schema.names, _content(snapshot, dataset))
    repeats: dict[str, Mask] = {"repeated rows": are_repeats(content)}
    if dataset.key:
        repeats["repeated keys"] = mask_of(findings.row[findings.cause == "duplicate"], len(whole))
    measures = measure_rows(columns, repeats, periods)
    calendar = calendar_of(table, dataset) if table else None
    if table is None or calendar is None or periods is None:
        return Survey(findings, measures)
    sums = pd.Series(whole, copy=False).groupby(periods).sum().drop(NO_TIME, errors="ignore")
    measures = pd.concat([measures, measure_slots(table, calendar, periods)], axis=1)
    if sums.empty:
        return Survey(findings, measures)
    digests = {number: f"{it:x}" for number, it in sums.items()}
    oldest_rows = int(np.count_nonzero(periods == min(digests)))
    return Survey(findings, measures, Periods.of(opened, calendar, digests, oldest_rows))


def _content(snapshot: Snapshot, dataset: Dataset) -> Sequence[str]:
    """What a row keeps when it is loaded again: not its key, serial or time of loading."""
    times = dataset.time.columns if dataset.time else []
    kept, head = {*dataset.numbers, *dataset.group_by, *times}, snapshot.head(_SAMPLE_ROWS)

    def is_content(name: str) -> bool:
        kind = head[name].type
        if name in dataset.key or is_moment(kind) or pa.types.is_nested(kind):
            return False
        return not (len(dataset.key) == 0 and times and len(head[name].unique()) == len(head) > 20)

    return [
        it for it in snapshot.schema.names if it in kept or is_content(it)
    ] or snapshot.schema.names
