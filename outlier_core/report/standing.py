"""A stored run as it stands now, after whatever has been accepted since."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ..model.summary import Summary
from ..store.runs import RunStore
from .verdict import cautions, failures, state


@dataclass(frozen=True)
class Standing:
    run: Summary
    is_accepted: bool
    state: str
    """A run's, or `accepted` for a failed one whose data has since been accepted."""
    reasons: list[str]

    @classmethod
    def of(cls, run: Summary, store: RunStore, accepted: Collection[datetime]) -> "Standing":
        """`accepted` are the starts of the dataset's accepted periods."""
        reasons = [run.error] if run.error else failures(run) + cautions(run)
        periods = [it for it in run.periods if it.status in ("failed", "warned")]
        settled = [it.label for it in periods if it.start in accepted]
        is_accepted = len(settled) == len(periods) > 0
        if store.is_accepted(run.run_id):
            is_accepted, settled = True, settled + (run.drift.changes if run.drift else [])
        if run.status != "passed":
            return cls(run, is_accepted, "accepted" if is_accepted else state(run), reasons)
        left = [reason for reason in reasons if not reason.startswith(tuple(settled))]
        return cls(run, is_accepted, "warned" if left else "passed", left)
