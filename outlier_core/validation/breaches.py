"""Turns the rows that break a rule or the schema into outcomes, and names them by their key."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..config.dataset import Dataset
from ..config.rules import Rule
from ..io.snapshot import Snapshot
from ..model.finding import NO_ROW, Findings
from ..model.summary import Outcome
from ..model.wording import counted, share
from ..stages.findings import identified
from ..stages.load import load
from .engine import Validation

_EXAMPLES = 5


@dataclass(frozen=True)
class Requirement:
    """A rule, or one validation of the output."""

    name: str
    sentence: str
    allowed_share: float = 0
    on_fail: str = "fail"
    others: tuple[str, ...] = ()
    """Failures that are no row's."""

    @classmethod
    def of_rule(cls, rule: Rule) -> "Requirement":
        return cls(rule.title, f"{rule.requirement}.", rule.allowed_share, rule.on_fail)

    @classmethod
    def of_validation(cls, result: Validation) -> "Requirement":
        return cls(result.name, result.requirement, others=tuple(result.others))

    def is_broken(self, breaches: int, rows: int) -> bool:
        return breaches > self.allowed_share * rows

    def outcome(self, found: Findings, rows: int, is_broken: bool) -> Outcome:
        """Of the breaches that count, among so many rows."""
        message = self.sentence
        if count := len(found):
            tolerated = f"; {share(self.allowed_share, 1)} is tolerated" * bool(self.allowed_share)
            message += (
                f" Broken in {count:,} of {counted(rows, 'row')} ({share(count, rows)}){tolerated}."
            )
        examples = [*_examples(found[:_EXAMPLES]), *self.others]
        return Outcome(
            kind="validation",
            name=self.name,
            passed=not self.others and not (is_broken and self.on_fail == "fail"),
            message=message,
            failures=len(found) + len(self.others),
            examples=examples[:_EXAMPLES],
        )

    def warning(self, outcome: Outcome) -> Iterator[str]:
        """For a rule that is broken, but fails no run."""
        if self.on_fail != "fail":
            done = " They were rejected." * (self.on_fail == "reject")
            yield f"{self.name}: {outcome.message} Such as {outcome.examples[0]}.{done}"


def _examples(found: Findings) -> Iterator[str]:
    for row, key, reason in zip(found.row, found.key, found.reason, strict=True):
        is_unnamed = key.startswith("#") and row != NO_ROW
        cells = reason.partition(", but ")[2].removeprefix("it is ").removesuffix(".")
        yield f"row {row}: {cells}" if is_unnamed else f"{key}: {cells}"


def schema_findings(results: list[Validation], source: Snapshot, dataset: Dataset) -> Findings:
    """A finding for each row of the output that fails a validation."""
    found = Findings.joined(
        Findings.of(
            result.rows,
            column=result.column,
            text=result.cells,
            detector=result.name,
            cause="rule",
            reason=[
                f"{result.requirement.rstrip('.')}, but it is {cell}." for cell in result.cells
            ],
        )
        for result in results
    )
    if not len(found):
        return found
    keys = dataset.model_copy(update={"columns": [], "geo": [], "missing": {}})
    return identified(found, load(source, keys), source, keys)
