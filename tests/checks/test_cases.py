"""Files with a known right result."""

import pytest

import outlier_core


@pytest.fixture
def found(real_data):
    def scan(name):
        path = real_data.parent / "cases" / name
        keys = outlier_core.suggest(path)
        return outlier_core.detect(outlier_core.read(path, **keys), **keys).findings

    return scan


@pytest.mark.parametrize(
    ("name", "rows", "grades"),
    [
        ("meter_zero_long.csv", range(400, 448), {"fault"}),
        ("month_end.csv", [400], {"suspect"}),
        ("clock_1970.csv", [300, 301], {"fault"}),
    ],
)
def test_only_the_wrong_rows_are_outliers(found, name, rows, grades):
    outliers = found(name).query("grade != 'event'")
    assert (outliers.row.tolist(), set(outliers.grade)) == (list(rows), grades)


def test_negative_codes(found):
    codes = found("survey_codes.csv")
    assert (len(codes), set(codes.value)) == (36, {-88, -333, -444})


def test_no_value_is_flagged_inside_its_own_bounds(found):
    assert found("inside_own_bounds.csv").query("lower <= value <= upper").empty
