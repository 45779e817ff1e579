"""Rules, keys and text columns."""

import numpy as np
import pandas as pd
import pytest

import outlier_core
from outlier_core.checks.text.variants import variants
from tests.support import failed, orders

SALES = """\
invoice,line,product,quantity,price,total,ordered_at,shipped_at,email
A1,1,P1,2,3.5,7.0,01/03/2024,13/03/2024,a@example.org
A1,2,P2,1,4.0,40.0,14/03/2024,02/04/2024,
A2,1,P9,3,1.0,3.0,20/03/2024,19/03/2024,c@example.org
A2,1,P1,1,,2.0,21/03/2024,,d@example.org
"""
RULES = {
    "adds up": ({"expect": "abs(total - Quantity * price) < 0.01"}, [1]),
    "dates": ({"expect": "shipped_at >= ordered_at"}, [2]),
    "unique": ({"unique": ["invoice", "line"]}, [3]),
    "member": ({"column": "product", "in": {"source": "products.csv", "column": "id"}}, [2]),
    "filled": ({"column": "email", "filled": 0.8}, [1]),
    "given": ({"expect": "email IS NOT NULL"}, [1]),
}


@pytest.fixture
def sales(project):
    project.write("id\nP1\nP2\n", "products.csv")
    project.write(SALES)
    return lambda *rules, **keys: project.run(detectors=[], rules=list(rules), **keys)


def findings(summary):
    return pd.read_csv(summary.paths.findings)


@pytest.mark.parametrize("name", RULES)
def test_each_breaking_row_is_a_finding(sales, name):
    rule, rows = RULES[name]
    summary = sales({"name": name, **rule}, key=["ordered_at"])
    assert (failed(summary), summary.published) == ({name}, False)
    assert findings(summary)[["row", "cause", "detector"]].to_numpy().tolist() == [
        [*rows, "rule", name]
    ]
    assert summary.failed_checks[0].examples[0].startswith(findings(summary).key[0])
    assert sales({**rule, "tolerate": 0.25}).published


def test_warn_publishes_and_cleaning_repairs_nothing(sales):
    summary = sales({"expect": "total < 10", "on_fail": "warn"}, clean="blank")
    assert "total is 40.0" in summary.warnings[0]
    assert pd.read_csv(summary.paths.cleaned).total.tolist() == [7, 40, 3, 2]


def test_reject_moves_the_rows(sales):
    summary = sales(RULES["member"][0] | {"on_fail": "reject"})
    assert pd.read_csv(summary.paths.rejected)["product"].tolist() == ["P9"]
    assert pd.read_csv(summary.paths.cleaned)["product"].tolist() == ["P1", "P2", "P1"]


def test_rejected_rows_stay_out_of_resampling(sales):
    keys = {"time": "ordered_at", "columns": ["total"], "resample": {"every": "M", "agg": "sum"}}
    assert (
        pd.read_csv(
            sales({"expect": "total < 10", "on_fail": "reject"}, **keys).paths.cleaned
        ).total[0]
        == 12
    )


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("totl > 0", "Did you mean 'total'"),
        ("total >", "not one SQL expression"),
        ("total + 1", "true or false"),
        ("total > 0; SELECT 1", "not one SQL expression"),
        ("total > 0) OR (true", "not one SQL expression"),
        ("total < (SELECT count(*) FROM 'products.csv')", "a subquery"),
        ("total < sum(total)", "an aggregate"),
        ("total < sum(total) OVER ()", "a window"),
        ("nonsense(total)", "cannot be worked out"),
    ],
)
def test_check_names_a_bad_expression_with_its_line(project, sales, expression, words):
    summary = sales({"expect": "price > 0"}, {"expect": expression})
    line = next(
        at
        for at, it in enumerate(project.config.read_text().splitlines(), 1)
        if "expect" in it and "price" not in it
    )
    assert (
        summary.exit_code,
        words in summary.error,
        f":{line}" in summary.error or f"line {line}" in summary.error,
    ) == (2, True, True), summary.error


def test_rules_work_on_a_frame():
    frame = pd.DataFrame({"low": [1, 5, None], "high": [2, 3, 4]})
    assert outlier_core.detect(
        frame, detectors=[], rules=[{"expect": "low <= high"}]
    ).is_outlier.tolist() == [False, True, False]


def test_a_schema_breach_is_a_finding_with_its_key(sales):
    summary = sales(key=["ordered_at"], schema={"total": {"max": 10}})
    assert findings(summary)[["key", "cause", "column"]].to_numpy().tolist() == [
        ["14/03/2024", "rule", "total"]
    ]


@pytest.mark.parametrize(("action", "rows"), [("blank", 4), ("median", 4), ("drop", 3)])
def test_only_drop_removes_a_repeated_key(sales, action, rows):
    summary = sales(key=["invoice", "line"], clean=action)
    assert (summary.causes, summary.rows_written, summary.changed_values) == (
        {"duplicate": 1},
        rows,
        0,
    )


def test_a_table_with_no_numbers_has_its_spelling_watched(project):
    table = orders(10)[["country", "note"]]
    table.loc[[5, 6, 7], "country"] = ["france", "Germnay", "Italy"]
    summary = project.run(table, detectors=["auto"], clean="expected", report={})
    assert findings(summary)[["row", "grade", "expected"]].to_numpy().tolist() == [
        [5, "suspect", "France"],
        [6, "suspect", "Germany"],
    ]
    assert summary.changed_values == 0
    summary = project.run(detectors=["auto"], clean={"action": "expected", "grades": ["suspect"]})
    assert pd.read_csv(summary.paths.cleaned).country[5:8].tolist() == [
        "France",
        "Germany",
        "Italy",
    ]


@pytest.mark.parametrize(
    ("common", "rare", "is_variant"),
    [
        ("United Kingdom", "united  kingdom ", True),
        ("United Kingdom", "United Kingdam", True),
        ("São Paulo", "Sao-Paulo", True),
        ("Germany", "Germny", True),
        ("Germany", "Germmany", True),
        ("Ireland", "Iceland", False),
        ("Australia", "Austria", False),
        ("male", "female", False),
        ("A", "A-", False),
        ("Model 1200", "Model 120", False),
        ("Category A", "Category B", False),
    ],
)
def test_variants(common, rare, is_variant):
    assert variants({common: 500, rare: 3}) == ({rare: common} if is_variant else {})
    assert variants({common: 500, rare: 300}) == {}


def test_init_offers_rules_that_the_data_keeps(project):
    table = orders(5).assign(count=lambda it: 1 + it.id % 4)
    table = table.assign(
        total=(table.price * table["count"]).round(2), sent=table.time + pd.Timedelta("1D")
    )
    project.write(table)
    config = project.command("init", "data.csv").stdout
    for words in ('"total" - ("price" * "count")', '"sent" >= "time"', "unique: [id]", "Spain"):
        assert words in config
    project.config.write_text(config.replace("# rules:", "rules:").replace("#   - ", "  - "))
    summary = project.run(name="data")
    assert (summary.published, len(summary.checks) > 12) == (True, True)


def test_repeats_among_many_rows():
    frame = pd.DataFrame({"shop": ["a", "b"] * 150_000, "number": np.arange(300_000) // 2})
    frame.loc[[10, 11, 12, 299_999], "shop"] = [None, None, " b", "a"]
    found = outlier_core.detect(frame, key=["shop", "number"], detectors=[]).findings
    assert found.row.tolist() == [13, 299_999]
