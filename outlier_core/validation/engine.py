"""Runs pandera schemas to the end, whatever the environment says, and collects what failed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..model.arrays import Ints

# Importing pandera sets a variable that makes Arrow ignore time zones, in child processes too.
# It also patches `typing`, which is safe only before other threads start: import this module early.
_environment = set(os.environ)
import pandera.pandas as pandera  # noqa: E402
from pandera.config import ValidationDepth, config_context  # noqa: E402

for _name in {"PYARROW_IGNORE_TIMEZONE", "SPARK_LOCAL_IP"} - _environment:
    os.environ.pop(_name, None)
pandera.Check.eq(0)  # its first check loads the rest of it

__all__ = ["Validation", "failure_cases", "merged", "pandera"]


@dataclass(frozen=True)
class Validation:
    """One requirement, and the rows that break it."""

    name: str
    requirement: str
    column: str = ""
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    cells: list[str] = field(default_factory=list)
    """What each of those rows holds."""
    others: list[str] = field(default_factory=list)
    """Failures that are no row's, such as a column that is absent."""


def failure_cases(schema: pandera.DataFrameSchema, frame: pd.DataFrame) -> pd.DataFrame:
    """Every failure, with its `column`, `check`, `failure_case` and `index`."""
    try:
        with config_context(
            validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA
        ):
            schema.validate(frame, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        return errors.failure_cases
    return _NO_FAILURES


def merged(results: Iterable[Validation]) -> list[Validation]:
    """One result a requirement, from its results on separate rows."""
    by_name: dict[str, list[Validation]] = {}
    for result in results:
        by_name.setdefault(result.name, []).append(result)
    return [
        replace(
            same[0],
            rows=np.concatenate([part.rows for part in same]),
            cells=[cell for part in same for cell in part.cells],
            others=list(dict.fromkeys(other for part in same for other in part.others)),
        )
        for same in by_name.values()
    ]


_NO_FAILURES = pd.DataFrame(columns=["column", "check", "failure_case", "index"])
