"""Schemas that users keep for pandera itself: a YAML file, or a model in a module."""

import sys
from copy import deepcopy
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import yaml

from ..config.checks import PanderaSchema
from ..model.errors import ConfigError, Problem, choices
from .engine import Validation, failure_cases, pandera

_SCHEMA_KEYS = (
    *("schema_type", "version", "api", "dataframe_library", "columns", "checks", "index", "dtype"),
    *("coerce", "strict", "name", "ordered", "unique", "report_duplicates", "unique_column_names"),
    *("add_missing_columns", "title", "description", "multiindex", "drop_invalid_rows"),
)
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
    return _as_validator(schema)


def check_schema(
    schema: pandera.DataFrameSchema, frame: pd.DataFrame, name: str
) -> list[Validation]:
    """A result for each check that failed, or one for the schema if none did."""
    for column in frame.select_dtypes(["datetime", "datetimetz"]):
        # Schemas often say datetime64[ns], where any resolution is meant.
        if column in schema.columns and "[ns" in str(schema.columns[column].dtype):
            frame[column] = frame[column].dt.as_unit("ns")
    for column in frame.select_dtypes("float"):
        # Coercion would cut 2.5 to 2, and then find nothing wrong with it.
        is_integer = column in schema.columns and "int" in str(schema.columns[column].dtype).lower()
        if is_integer and (frame[column] % 1 > 0).any():
            frame[column] = (
                frame[column].astype(object).mask(frame[column] % 1 > 0, frame[column].astype(str))
            )
    failures = failure_cases(schema, frame).fillna({"column": "table"})
    results = []
    for (column, check), cases in failures.groupby(["column", "check"], sort=False):
        has_row = cases["index"].notna()
        rows = cases[has_row].drop_duplicates("index")
        results.append(
            Validation(
                f"{column}: {check}",
                f"{column} must pass {check} of {name}.",
                column if column in frame else "",
                rows["index"].to_numpy(np.int64),
                list(map(str, rows["failure_case"])),
                list(map(str, cases["failure_case"][~has_row])),
            )
        )
    return results or [Validation(name, f"The output satisfies {name}.")]


def _as_validator(schema: pandera.DataFrameSchema) -> pandera.DataFrameSchema:
    """Without the parts that change a frame, as the output is published without those changes."""
    schema = deepcopy(schema)
    schema.parsers, schema.add_missing_columns = [], False
    for column in schema.columns.values():
        column.parsers, column.default = [], None
    return schema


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
    content = yaml.safe_load(path.read_bytes())
    unknown = [
        f"{named.name} has an unknown key '{key}'. {choices(key, _SCHEMA_KEYS)}"
        for key in content
        if key not in _SCHEMA_KEYS
    ]
    unknown += [
        f"{named.name}: column {column} has an unknown key '{key}'. {choices(key, allowed)}"
        for column, keys in (content.get("columns") or {}).items()
        for key in keys or {}
        if key not in allowed
    ]
    if unknown:
        raise _wrong(*unknown)
    return pandera.DataFrameSchema.from_yaml(path)
