"""Schemas that users keep for pandera itself: a YAML file, or a model in a module."""

import sys
from importlib import import_module
from typing import Any

import pandas as pd
import pandera.pandas as pandera
import yaml

from ..config.checks import PanderaSchema
from ..model.errors import ConfigError, Problem, choices
from ..model.summary import Check
from .lazily import EXAMPLES, failure_cases, outcome

_COLUMN_KEYS = (
    *("title", "description", "dtype", "nullable", "checks", "unique", "coerce", "required"),
    *("regex", "name", "default", "metadata", "report_duplicates", "drop_invalid_rows"),
)


def load_schema(named: PanderaSchema) -> pandera.DataFrameSchema:
    try:
        schema = _imported(named) if named.is_model else _from_yaml(named)
    except ConfigError:
        raise
    except Exception as error:  # importing runs the user's own code
        raise _wrong(f"Cannot load {named.name}: {type(error).__name__}: {error}") from None
    if not isinstance(schema, pandera.DataFrameSchema):
        raise _wrong(f"{named.name} is not a pandera DataFrameModel or DataFrameSchema.")
    if any(part.drop_invalid_rows for part in (schema, *schema.columns.values())):
        raise _wrong(f"{named.name} sets drop_invalid_rows, which hides failures. Use 'clean'.")
    return schema


def check_schema(schema: pandera.DataFrameSchema, frame: pd.DataFrame, name: str) -> list[Check]:
    """A result for each check that failed, or one for the schema if none did."""
    for column in frame.select_dtypes(["datetime", "datetimetz"]):
        # Schemas often say datetime64[ns], where any resolution is meant.
        if column in schema.columns and "[ns" in str(schema.columns[column].dtype):
            frame[column] = frame[column].dt.as_unit("ns")
    failures = failure_cases(schema, frame).fillna({"column": "table"})
    results = [
        outcome(
            f"{column}: {check}",
            f"{column} must pass {check} of {name}.",
            len(cases),
            (
                str(case) if pd.isna(row) else f"row {row}: {case}"
                for row, case in cases[["index", "failure_case"]][:EXAMPLES].itertuples(False)
            ),
        )
        for (column, check), cases in failures.groupby(["column", "check"], sort=False)
    ]
    return results or [outcome(name, f"The output satisfies {name}.", 0)]


def _wrong(*messages: str) -> ConfigError:
    return ConfigError(*(Problem(("schema",), message) for message in messages))


def _imported(named: PanderaSchema) -> Any:
    module, _, attribute = named.name.partition(":")
    sys.path.insert(0, str(named.folder))
    try:
        found = getattr(import_module(module), attribute)
    finally:
        sys.path.remove(str(named.folder))
    return found.to_schema() if hasattr(found, "to_schema") else found


def _from_yaml(named: PanderaSchema) -> Any:
    path = named.folder / named.name
    # pandera passes over keys that it does not know, so a misspelt check would never run.
    allowed = [*_COLUMN_KEYS, *(name for name in dir(pandera.Check) if not name.startswith("_"))]
    unknown = [
        f"{named.name}: column {column} has an unknown key '{key}'. {choices(key, allowed)}"
        for column, keys in (yaml.safe_load(path.read_bytes()).get("columns") or {}).items()
        for key in keys or {}
        if key not in allowed
    ]
    if unknown:
        raise _wrong(*unknown)
    return pandera.DataFrameSchema.from_yaml(path)
