"""Runs a pandera schema to the end, and words what failed."""

from collections.abc import Iterable

import pandas as pd
import pandera.pandas as pandera

from ..model.summary import Check

EXAMPLES = 5


def register_checks() -> None:
    """pandera loads its checks when the first one is made."""
    pandera.Check.eq(0)


def failure_cases(schema: pandera.DataFrameSchema, frame: pd.DataFrame) -> pd.DataFrame:
    """Every failure, with its `column`, `check`, `failure_case` and `index`."""
    try:
        schema.validate(frame, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        return errors.failure_cases
    return pd.DataFrame(columns=["column", "check", "failure_case", "index"])


def outcome(name: str, requirement: str, failures: int, examples: Iterable[str] = ()) -> Check:
    return Check(
        kind="validation",
        name=name,
        passed=not failures,
        message=requirement,
        failures=failures,
        examples=list(examples),
    )


def merged(checks: Iterable[Check]) -> list[Check]:
    """One result a check, from its results on separate rows."""
    totals: dict[str, Check] = {}
    for check in checks:
        known = totals.get(check.name, outcome(check.name, check.message, 0))
        examples = list(dict.fromkeys(known.examples + check.examples))[:EXAMPLES]
        totals[check.name] = outcome(
            check.name, check.message, known.failures + check.failures, examples
        )
    return list(totals.values())
