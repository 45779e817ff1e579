"""The rows that break each rule, by their keys."""

from dataclasses import dataclass

from ...model.finding import Findings, firsts, indices
from ..timeline import row_name

_MOST_RULES, _MOST_KEYS = 30, 10


@dataclass(frozen=True)
class BrokenRule:
    name: str
    rows: int
    keys: list[str]


def broken_rules(findings: Findings) -> tuple[list[BrokenRule], int]:
    """The most often broken, and how many there are in all."""
    breaches = findings[(findings.cause == "rule") & findings.is_outlier]
    breaches = breaches[firsts(breaches.detector, breaches.row, breaches.key)]
    rules = sorted(indices(breaches.detector).items(), key=lambda rule: -len(rule[1]))
    return [
        BrokenRule(
            name,
            len(at),
            [row_name(breaches.key[one], breaches.row[one]) for one in at[:_MOST_KEYS]],
        )
        for name, at in rules[:_MOST_RULES]
    ], len(rules)
