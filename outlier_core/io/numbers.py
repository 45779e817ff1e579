"""Cells to numbers, and back."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Floats, Mask
from .snapshot import Dialect


def parse_numbers(cells: pa.Array | pa.ChunkedArray, dialect: Dialect) -> tuple[Floats, Mask]:
    series = cells.to_pandas()
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    given = (series.notna() & ~series.isin(["", "NA", "NaN", "NAN"])).to_numpy()
    invalid = given & ~np.isfinite(values)
    return np.where(invalid, np.nan, values), invalid


def write_numbers(values: Floats, like: pa.DataType, dialect: Dialect) -> pa.Array:
    if np.isnan(values).all():
        return pa.nulls(len(values), like)
    return pa.array(values, from_pandas=True).cast(like, safe=False)
