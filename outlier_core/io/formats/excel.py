"""Reads a workbook's sheet. Cells keep their types."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...config.source import Source
from ...model import limits
from ...model.errors import choices
from ..files import File, explaining, unsettled
from ..mixed import to_column, to_table
from ..number_styles import with_number_styles
from ..snapshot import Dialect, NumberedSnapshot, Snapshot
from .footer import count_footer
from .layout import HEAD_ROWS, count_values, describe, find_layout, kinds_of, named_fields

_Rows = Sequence[Sequence[Any]]


def read_excel(file: File, source: Source) -> Snapshot:
    _check_extent(file)
    with (
        explaining(f"{file.name} is damaged, locked or not a workbook", CalamineError),
        file.path.open("rb") as stream,
        CalamineWorkbook.from_filelike(stream) as book,
    ):
        name, sheet = _choose_sheet(book, file, source.sheet)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    _check_formulas(file, name)
    for number in {*source.skip_rows, *range(1, source.header_row or 1)}:
        rows[number - 1 : number] = [[None] * len(row) for row in rows[number - 1 : number]]
    if (source.header_row or 0) > len(rows):
        raise unsettled("header_row", f"Sheet '{name}' has only {len(rows)} rows.")
    used = [at for at, cells in enumerate(zip(*rows, strict=True)) if cells.count(None) < len(rows)]
    if not used:
        raise file.unreadable(f"is empty in sheet '{name}'.")
    rows = [row[used[0] :] for row in rows] if used[0] else rows

    head = _as_text(rows[: (source.header_row or 0) + HEAD_ROWS])
    layout = find_layout(head, source.header_row and source.header_row - 1)
    tail = _as_text(rows[max(layout.start, len(rows) - 200) :])
    footer = count_footer(tail, layout, lambda count: _as_columns(rows[layout.start : -count]))
    body = range(layout.start, len(rows) - footer)
    numbers = [at + 1 for at in body if any(cell not in (None, "") for cell in rows[at])]
    width = len(rows[0])
    cells = list(zip(*(rows[number - 1] for number in numbers), strict=True)) or [()] * width
    unnamed = [
        f"column_{at}" if any(c is not None for c in cells[at - 1]) else ""
        for at in range(1, width + 1)
    ]
    labels = unnamed if layout.header is None else head[layout.header]
    kept = [at for at in range(width) if labels[at].strip() or unnamed[at]]

    texts = {str(at): [c if type(c) is str else None for c in cells[at][:2000]] for at in kept}
    sample = pa.record_batch(texts, pa.schema((name, pa.string()) for name in texts))
    dialect = Dialect("excel", ".xlsx", sheet=name)
    # Of the numbers that are stored as text.
    decimal = (
        source.file_decimal or with_number_styles(dialect, [sample], Source(path=file.name)).decimal
    )
    columns = []
    for at, named in zip(kept, named_fields([labels[at] for at in kept]), strict=True):
        field, column = to_column(named.name, list(map(_value, cells[at])), decimal)
        columns.append((field.with_metadata(named.metadata | (field.metadata or {})), column))
    dialect = replace(dialect, decimal=decimal)
    snapshot = NumberedSnapshot(to_table(columns), dialect, "sheet row", numbers)
    header = None if layout.header is None else layout.header + 1
    snapshot.notes = [
        f"Read the sheet '{name}'.",
        *describe("row", header, layout.start + 1, tail[len(tail) - footer :]),
    ]
    return snapshot


def _value(cell: Any) -> Any:
    """Workbooks have only floats, so the whole ones count as integers."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell.value if type(cell) is CellError else cell


def _as_text(rows: _Rows) -> list[list[str]]:
    return [["" if cell is None else str(_value(cell)) for cell in row] for row in rows]


def _as_columns(rows: _Rows) -> Iterator[list[pa.Array]]:
    if rows:
        yield [pa.array(cells) for cells in zip(*_as_text(rows), strict=True)]


def _choose_sheet(book: CalamineWorkbook, file: File, wish: str | None) -> tuple[str, Any]:
    """The named sheet, or else the one with by far the most numbers and dates."""
    if wish is not None:
        names = {name.casefold().strip(): name for name in book.sheet_names}
        if (name := names.get(wish.casefold().strip())) is None:
            hint = choices(wish, book.sheet_names)
            raise unsettled("sheet", f"{file.name} has no sheet '{wish}'. {hint}")
        return name, book.get_sheet_by_name(name, load_merged_cells=False)
    sheets = {
        sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    if not sheets:
        raise file.unreadable("has no visible sheet.")
    sizes = {}
    for name, sheet in sheets.items():
        head = _as_text(sheet.to_python(nrows=100))
        values = sum(count_values(kinds_of(row)) for row in head)
        sizes[name] = values * sheet.height / max(len(head), 1), sheet.height * sheet.width
    best = max(sizes, key=sizes.__getitem__)
    if len(rivals := [name for name in sizes if 4 * sizes[name][0] > sizes[best][0]]) > 1:
        raise unsettled("sheet", f"{file.name} has data in {', '.join(rivals)}. Name one sheet.")
    return best, sheets[best]


def _check_extent(file: File) -> None:
    """A sheet is read as a full grid, so one far cell can take all memory."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").match, archive.namelist()):
            with archive.open(member) as xml:
                start = xml.read(2048)
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)
                # What a sheet states includes cells that are only styled, so look closer.
                if _extent(stated) > limits.SHEET_CELLS:
                    filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', start + xml.read())
                    if _extent(filled) > limits.SHEET_CELLS:
                        raise file.unreadable(
                            f"has a sheet that spans more than {limits.SHEET_CELLS:,} cells, "
                            "which is the limit. Delete stray cells, or save it as CSV."
                        )


def _check_formulas(file: File, sheet: str) -> None:
    """A workbook that a program wrote may hold formulas that were never worked out."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        own = next(entry.attrib for entry in entries if entry.get("name") == sheet)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        link = next(value for key, value in own.items() if key.endswith("}id"))
        target = next(it.attrib["Target"] for it in links if it.get("Id") == link)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    unsolved = (
        rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    )
    if b"<f" in xml and (cell := re.search(unsolved, xml)):
        raise file.unreadable(
            f"has a formula with no stored result, in cell {cell[1].decode()} of sheet '{sheet}'. "
            "Open it in a spreadsheet program and save it."
        )


def _extent(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda c: (len(c), c), default=b"")
    width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))
    return int(width * max((int(row) for _, row in cells), default=0))
