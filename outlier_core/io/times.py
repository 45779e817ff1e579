"""Cells to times."""

import pandas as pd
import pyarrow as pa

from ..arrays import Mask
from ..config.source import Time
from ..table import Times
from .snapshot import Dialect


def parse_times(cells: pa.Table, spec: Time, dialect: Dialect) -> tuple[Times, Mask]:
    series = cells.column(0).to_pandas()
    stamps = pd.DatetimeIndex(pd.to_datetime(series, errors="coerce", format=spec.format))
    if spec.timezone:
        stamps = (stamps.tz_convert if stamps.tz else stamps.tz_localize)(spec.timezone)
    return Times(stamps.as_unit("us").asi8, stamps.tz), stamps.isna() & series.notna().to_numpy()
