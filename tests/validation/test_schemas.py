import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from outlier_core.validation.derived import validate_batch
from tests.support import failed, readings

TABLE = """id,country,day,value
1,NA,2024-01-05,1.5
2,DE,2024-02-05,
2,xx,2024-03-05,-2
4,,2024-04-05,3
"""
YAML_SCHEMA = """
schema_type: dataframe
strict: true
columns:
  time: {dtype: 'datetime64[ns]'}
  value: {dtype: float64, checks: {less_than: 100}}
"""
MODEL = """
import pandera.pandas as pa

class Readings(pa.DataFrameModel):
    value: float = pa.Field(lt=100)
"""


def test_every_failing_rule_is_listed_with_its_rows(project):
    schema = {
        "id": {"type": "int", "unique": True},
        "country": {"nullable": False, "in": ["NA", "DE"], "matches": "[A-Z]+"},
        "day": {"min": "2024-02-01"},
        "value": {"type": "int", "min": 0, "max": 3, "nullable": False},
    }
    summary = project.run(TABLE, columns=["value"], schema=schema)
    assert (summary.status, summary.exit_code) == ("failed", 1)
    assert {check.name: check.examples for check in summary.checks if not check.passed} == {
        "id: unique": ["row 1: 2", "row 2: 2"],
        "country: not nullable": ["row 3: missing"],
        "country: in": ["row 2: xx"],
        "country: matches": ["row 2: xx"],
        "day: min 2024-02-01 00:00:00": ["row 0: 2024-01-05"],
        "value: type int": ["row 0: 1.5"],
        "value: min 0": ["row 2: -2"],
        "value: not nullable": ["row 1: missing"],
    }
    page = Path(summary.paths.report).read_text()
    assert all(name in page for name in failed(summary))


def test_the_schema_judges_the_cleaned_data(project):
    keys = {"schema": {"value": {"max": 100}}}
    assert failed(project.run(readings(spikes=[3]), **keys)) == {"value: max 100"}
    assert project.run(clean="median", **keys).status == "passed"


def test_text_in_a_bounded_column_fails(project):
    summary = project.run("value\n1.5\n2\n430-\n", schema={"value": {"min": 0}})
    assert failed(summary) == {"value: type float"}


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [("s.yaml", YAML_SCHEMA, "s.yaml"), ("team_models.py", MODEL, "team_models:Readings")],
    ids=["yaml", "model"],
)
def test_panderas_own_schemas(project, file, text, name):
    project.write(text, file)
    assert project.run(readings(), time="time", schema=name).status == "passed"
    (check,) = [c for c in project.run(readings(spikes=[3])).checks if not c.passed]
    assert (check.name, check.examples) == ("value: less_than(100)", ["2024-03-01 03:00:00: 385.0"])


def test_a_misspelt_check_in_a_yaml_schema_is_refused(project):
    project.write("columns: {value: {dtype: float64, les_than: 100}}", "s.yaml")
    summary = project.run(readings(), schema="s.yaml")
    assert summary.exit_code == 2
    assert "Did you mean 'less_than'" in summary.error


@pytest.mark.parametrize(
    ("output", "broken"),
    [
        ({"a": [1.0, 9.0, np.nan]}, set()),
        ({"a": [7.0, 9.0, np.nan]}, {"unflagged values unchanged"}),
        ({"b": [1.0, 2.0, 3.0]}, {"same columns and types"}),
        ({"a": ["1", "2", "3"]}, {"same columns and types", "unflagged values unchanged"}),
    ],
)
def test_the_derived_schema_catches_a_faulty_cleaning(output, broken):
    source = pa.record_batch({"a": [1.0, 2.0, np.nan]})
    cleaned = pa.record_batch(output)
    cleaned = cleaned.append_column("is_outlier", pa.repeat(False, len(cleaned)))
    layout = source.schema.append(pa.field("is_outlier", pa.bool_()))
    results = validate_batch(cleaned, layout, np.arange(3), source, {"a": np.array([1])})
    assert {result.name for result in results if result.others} == broken


def test_the_environment_cannot_switch_validation_off(project):
    project.write(readings(spikes=[3]))
    project.configure(schema={"value": {"max": 100}})
    script = """
import os
from outlier_core.config.file import load_config
from outlier_core.pipeline.run import run_dataset
print(run_dataset(load_config("config.yaml"), "d").status, "PYARROW_IGNORE_TIMEZONE" in os.environ)
"""
    env = os.environ | {
        "PANDERA_VALIDATION_ENABLED": "False",
        "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY",
    }
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=project.folder, env=env)
    assert printed.split() == [b"failed", b"False"]


@pytest.mark.parametrize(
    ("column", "cells", "status"),
    [
        ("pa.Column(float, default=1.0)", "1.5 NA", "failed"),
        ("pa.Column(float, pa.Check.ge(0), parsers=pa.Parser(abs))", "1.5 -2.5", "failed"),
        ("pa.Column(int, coerce=True)", "1 2.5", "failed"),
        ("pa.Column(float, nullable=True)", "1.5 2.5 oops", "failed"),
        ("pa.Column(bool)", "True False", "passed"),
    ],
)
def test_a_schema_sees_what_is_published(project, column, cells, status):
    module = f"schema_{abs(hash(column))}"
    project.write(
        f"import pandera.pandas as pa\nS = pa.DataFrameSchema({{'is_x': {column}}})", f"{module}.py"
    )
    text = "value,is_x\n" + "".join(f"1,{cell}\n" for cell in cells.split())
    checked = ["value"] if "bool" in column else ["value", "is_x"]
    assert project.run(text, schema=f"{module}:S", columns=checked).status == status


def test_a_misspelt_top_level_key_is_refused(project):
    project.write("colums: {value: {dtype: float64}}", "s.yaml")
    assert "Did you mean 'columns'" in project.run(readings(), schema="s.yaml").error
