from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.io.numbers import parse_numbers, write_numbers
from outlier_core.io.snapshot import Dialect

BAD = "invalid"


def parsed(cells, decimal="."):
    values, invalid = parse_numbers(pa.array(cells), Dialect("csv", ".csv", decimal=decimal))
    assert np.isnan(values[invalid]).all()
    return [BAD if bad else None if v != v else v for v, bad in zip(values, invalid, strict=True)]


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1", " 2.5 ", "+3", "1e3", ".5"], ".", [1, 2.5, 3, 1000, 0.5]),
        (["1", "", None, "NA", "n/a", "NAN", "-", "#N/A"], ".", [1, *[None] * 7]),
        (["1", "inf", "-Infinity", "1e999", "#DIV/0!", "430-"], ".", [1, *[BAD] * 5]),
        (["1,234.5", "1 234", "1'234.5", "12,34,567"], ".", [1234.5, 1234, 1234.5, 1234567]),
        (["1.234,5", "2,5", "1\xa0234,5", "12.000"], ",", [1234.5, 2.5, 1234.5, 12000]),
        (["1.5", "2.5", "3,5"], ".", [1.5, 2.5, BAD]),
        (["1,5", "2,5", "3.5"], ",", [1.5, 2.5, BAD]),
        (["52.52", "52.521", "52.5"], ",", [52.52, 52.521, 52.5]),
        (["1.360E+03", "9.650E+02"], ",", [1360, 965]),
        (["−3", "(4.5)", "\uff11\uff12"], ".", [-3, -4.5, 12]),
        (["1-", "2-", "3.5-", "4"], ".", [-1, -2, -3.5, 4]),
        (["$1,200.50", "-$3", "$4"], ".", [1200.5, -3, 4]),
        (["12 kg", "13 kg", "14 kg", "15 lb"], ".", [12, 13, 14, BAD]),
        (["12", "13", "14 kg"], ".", [12, 13, BAD]),
        ([1.0, float("inf"), float("nan")], ".", [1, BAD, None]),
        ([Decimal("0.1"), None], ".", [0.1, None]),
    ],
)
def test_cells_are_read(cells, decimal, expected):
    assert parsed(cells, decimal) == expected


@pytest.mark.parametrize(
    ("values", "like", "expected"),
    [
        ([17, 0.1 + 0.2, np.nan, 1e13], pa.string(), ["17", "0,3", None, "10000000000000"]),
        ([16.6, np.nan, 300], pa.int8(), [17, None, 127]),
        ([1e30], pa.int64(), [2**63 - 1024]),
        ([0.5], pa.float32(), [0.5]),
        ([1.236, np.nan], pa.decimal128(6, 2), [Decimal("1.24"), None]),
        ([2.5, np.nan], pa.dictionary(pa.int8(), pa.string()), ["2,5", None]),
        ([np.nan], pa.timestamp("ms"), [None]),
    ],
)
def test_new_cells_fit_their_column(values, like, expected):
    cells = write_numbers(np.array(values, float), like, Dialect("csv", ".csv", decimal=","))
    assert (cells.type, cells.to_pylist()) == (like, expected)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_written_numbers_read_back(values, decimal):
    cells = write_numbers(np.array(values), pa.string(), Dialect("csv", ".csv", decimal=decimal))
    assert parsed(cells, decimal) == pytest.approx(values, rel=1e-14, abs=0)
