"""Writes a workbook. Text stays text, whatever it looks like."""

import math
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from ...model.errors import OutlierError
from ..cells import spelled
from ..mixed import to_values
from ..scratch import scratch_folder
from ..snapshot import Dialect
from .layout import label_of

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
_STYLES = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_excel(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    options = {"constant_memory": True, "use_zip64": True}
    with (
        scratch_folder() as folder,
        xlsxwriter.Workbook(stream, options | {"tmpdir": folder}) as book,
    ):
        sheet = book.add_worksheet(dialect.sheet and dialect.sheet[:31])
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _STYLES.items()}
        row = 0
        for batch in batches:
            if row + len(batch) + (row == 0) > _ROWS or batch.num_columns > _COLUMNS:
                raise _too_large(f"{_ROWS:,} rows and {_COLUMNS:,} columns")
            if row == 0:
                sheet.set_column(0, batch.num_columns - 1, 19)  # narrower, and times show as ####
                for at, field in enumerate(batch.schema):
                    sheet.write_string(0, at, label_of(field))
                row = 1
            columns = [to_values(f, batch[f.name], dialect.decimal) for f in batch.schema]
            for cells in zip(*columns, strict=True):
                for at, cell in enumerate(cells):
                    if cell is not None:
                        _write_cell(sheet, row, at, cell, styles)
                row += 1


def _write_cell(sheet: Any, row: int, at: int, cell: Any, styles: dict[Any, Any]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, at, cell)
    elif isinstance(cell, float) or (isinstance(cell, int | Decimal) and _fits_number(cell)):
        if math.isfinite(cell):
            sheet.write_number(row, at, _Exact(cell))
        elif math.isinf(cell):
            sheet.write_string(row, at, str(cell))
    elif (kind := next((k for k in styles if isinstance(cell, k)), None)) and _fits_calendar(cell):
        sheet.write_datetime(row, at, cell, styles[kind])
    elif len(text := spelled(cell) or "") > _CHARACTERS:
        raise _too_large(f"{_CHARACTERS:,} characters in a cell")
    else:
        sheet.write_string(row, at, text)


def _fits_number(number: int | Decimal) -> bool:
    """Spreadsheets keep 15 digits."""
    return Decimal(f"{number:.15g}") == number and -(10**15) < number < 10**15


def _fits_calendar(moment: Any) -> bool:
    """Workbooks know no zones, no days before 1900 and nothing finer than a millisecond."""
    is_fine = getattr(moment, "microsecond", 0) % 1000 or getattr(moment, "nanosecond", 0)
    return not (getattr(moment, "tzinfo", None) or getattr(moment, "year", 2000) <= 1900 or is_fine)


def _too_large(limit: str) -> OutlierError:
    return OutlierError(f"A workbook holds at most {limit}. Write CSV or Parquet instead.")
