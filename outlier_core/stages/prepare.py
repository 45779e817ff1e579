"""From a source to the table that is checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..io.snapshot import Snapshot
from ..model.arrays import mask_of
from ..model.finding import NO_ROW, Findings, among
from ..model.review import Review
from ..model.table import Table
from ..model.terms import EXCLUDED
from .bad_times import believable_days, without_bad_times
from .findings import identified
from .load import load
from .plan import Plan
from .resample import resample
from .reviews import Reviewed
from .screen import screen
from .timeline import Remark, Span, irregularities


@dataclass(frozen=True)
class Prepared:
    table: Table
    snapshot: Snapshot
    """The cells of `table`: the source's, or the resampled ones."""
    screened: Findings
    """Its invalid cells and sentinels."""
    excluded: Findings
    """The raw values that resampling kept out."""
    rows_read: int
    span: Span
    reviews: Sequence[Review]
    raw_remarks: list[Remark] | None = None
    """Once the table has been resampled."""

    @property
    def remarks(self) -> list[Remark]:
        return irregularities(self.table) if self.raw_remarks is None else self.raw_remarks

    def with_findings(self, found: Findings) -> "Prepared":
        """Adds those of the source's findings that are in this table's rows."""
        if (held := self.table.source_rows) is not None:
            found = found[np.isin(found.row, held)]
            found = replace(found, row=np.searchsorted(held, found.row))
        return replace(self, screened=Findings.joined([self.screened, found]))


def prepare(snapshot: Snapshot, plan: Plan) -> Prepared:
    raw = loaded(snapshot, plan)
    return resampled(raw, plan) if plan.resamples_first else raw


def loaded(
    snapshot: Snapshot, plan: Plan, groups: pa.Table | None = None, span: Span | None = None
) -> Prepared:
    """For a partition, give its `groups` and the whole dataset's `span`."""
    table = load(snapshot, plan.source, groups)
    usual = span.usual if span else believable_days([table], plan.source)
    table, mistimed = without_bad_times(table, plan.source, usual)
    table, screened = screen(table, snapshot, plan.source)
    table, corrections = Reviewed(table, snapshot, plan.source, plan.reviews).corrected()
    screened, span = (
        Findings.joined([mistimed, screened, corrections]),
        span or Span.of(table, usual),
    )
    return Prepared(
        table,
        snapshot,
        screened,
        Findings.of(),
        table.size,
        span,
        plan.reviews,
    )


def resampled(raw: Prepared, plan: Plan) -> Prepared:
    found, rules = identified(raw.screened, raw.table, raw.snapshot, plan.source), plan.source.clean
    is_dropped = found.action == "drop"
    is_dropped |= (found.cause == "duplicate") & (
        rules.by_cause.get("duplicate", rules.action) == "drop"
    )
    kept = ~mask_of(found.row[is_dropped], raw.table.size) if is_dropped.any() else None
    result = resample(raw.table, raw.snapshot, plan.source, raw.span.start, kept)
    found = found.changed(
        is_dropped | ~among(found.cause, ["rule", "duplicate", "review"]), action=EXCLUDED
    )
    return replace(
        raw,
        table=result.table,
        snapshot=result.snapshot,
        screened=Findings.of(),
        excluded=replace(found, row=np.full(len(found), NO_ROW)),
        raw_remarks=raw.remarks + result.remarks,
    )
