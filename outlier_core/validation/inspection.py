"""The checks that need whole rows or the whole table: text, keys and rules."""

from typing import TYPE_CHECKING

from ..checks import Auto
from ..config.dataset import Dataset
from ..io.snapshot import Snapshot
from ..model.finding import Findings
from ..stages.duplicates import duplicate_findings
from ..stages.watched import Watched, variant_findings, watch

if TYPE_CHECKING:
    from .rules import BoundRule


def bound_rules(snapshot: Snapshot, dataset: Dataset) -> list["BoundRule"]:
    if not dataset.rules:
        return []
    from .rules import bind_rules  # pandera and DuckDB are slow to import

    return bind_rules(snapshot, dataset)


def inspect(
    snapshot: Snapshot,
    dataset: Dataset,
    rules: list["BoundRule"],
    columns: list[Watched] | None = None,
) -> Findings:
    """Rows count in the source. Those that a rule rejects already have the action `drop`."""
    found = [duplicate_findings(snapshot, dataset)]
    # Named methods state all that is to be found, and a resampled table has no text.
    if not dataset.resample and any(isinstance(it, Auto) for it in dataset.detectors):
        found.append(variant_findings(watch(snapshot, dataset) if columns is None else columns))
    if rules:
        from .rules import check_rules

        found.append(check_rules(rules, snapshot, dataset))
    return Findings.joined(found)
