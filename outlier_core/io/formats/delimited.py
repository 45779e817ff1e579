"""Reads CSV, TSV and other delimited text. Every cell stays text."""

import csv
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import pyarrow as pa

from ...config.source import Source
from ...model import limits
from ...model.arrays import Ints
from ...model.table import Unreadable
from ..files import File, unsettled
from ..snapshot import Dialect, Marked, Snapshot
from .blocks import Block, Body
from .delimiters import find_delimiter, split_lines
from .footer import count_footer
from .layout import (
    HEAD_ROWS,
    TEXT,
    Layout,
    Row,
    describe,
    find_layout,
    is_comment,
    named_fields,
    uncommented,
)
from .remarks import has_remarks, with_remarks
from .text import as_utf8

_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}
_SAMPLE_BYTES = 1 << 19


class DelimitedSnapshot(Snapshot):
    def __init__(self, body: Body, schema: pa.Schema, dialect: Dialect) -> None:
        self.body, self.schema, self.dialect = body, schema, dialect

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self.marked_batches(columns))

    def marked_batches(self, columns: Sequence[str] | None) -> Iterator[Marked]:
        problem = f"does not have the {self.body.width} cells of the other rows"
        for block in _ahead(self.body.blocks()):
            block = with_remarks(block) if len(self.schema) > self.body.width else block
            batch = pa.RecordBatch.from_arrays(block.columns, schema=self.schema)
            lines = sorted(block.ragged)
            texts = [block.ragged[line] for line in lines]
            faults = [Unreadable("", np.searchsorted(block.lines, lines), texts, problem)]
            yield (batch if columns is None else batch.select(columns)), faults if lines else []

    def places(self, rows: Ints) -> list[str]:
        lines, start = np.zeros(len(rows), np.int64), 0
        for block in self.body.blocks() if len(rows) else ():
            inside = (rows >= start) & (rows < start + len(block.lines))
            lines[inside] = block.lines[rows[inside] - start]
            if (start := start + len(block.lines)) > rows.max():
                break
        return [f"line {line}" for line in lines.tolist()]


def read_delimited(file: File, source: Source, spool: Path) -> Snapshot:
    file, encoding = as_utf8(file, source.encoding, spool)
    lines = _head(file, source)
    line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    hint = re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0])  # Excel's own
    delimiter = source.delimiter or (hint and hint[1]) or find_delimiter(_wanted(lines, source))
    if delimiter == " " or re.search(rf'(?m)^[^"]*{re.escape(delimiter)} +"', "".join(lines)):
        file = _without_padding(file, delimiter, spool)
        lines = _head(file, source)

    wanted = _wanted(["\n", *lines[1:]] if hint else lines, source)
    rows, ends = zip(*split_lines(wanted, delimiter, source.quotes is not False), strict=True)
    starts = [1, *(end + 1 for end in ends)]
    given = source.header_row and int(np.searchsorted(ends, source.header_row))
    layout = find_layout(rows, given, is_aligned=delimiter == " ")
    labels = _labels(file, rows, layout, starts, delimiter)
    start = sum(
        len(line.encode(errors="surrogateescape")) for line in lines[: starts[layout.start] - 1]
    )
    body = Body(
        file,
        start,
        file.path.stat().st_size,
        first_line=starts[layout.start],
        delimiter=delimiter,
        width=len(labels),
        usual_width=max(len(labels), len(layout.columns)),
        skip_lines=tuple(source.skip_rows),
        quotes=source.quotes,
        kinds=layout.columns,
    )
    stop, footer = _footer(body, layout)
    sizes = [
        len(row) for row in rows[layout.start :] if "".join(row).strip() and not is_comment(row)
    ]
    short = sum(size < len(labels) for size in sizes)
    may_be_short = short - len(footer) > max(2, len(sizes) / 4) or 0 < short == len(sizes)
    body = replace(body, stop=stop, may_be_short=may_be_short)
    remarks = ["remark"] if delimiter == " " and has_remarks(body) else []
    dialect = Dialect("csv", ".csv", delimiter, encoding=encoding, line_end=line_end)
    snapshot = DelimitedSnapshot(body, pa.schema(named_fields(labels + remarks)), dialect)
    header = None if layout.header is None else starts[layout.header]
    between = _DELIMITER_NAMES.get(delimiter, f"'{delimiter}'")
    cells = f" with {between} between cells" if body.width > 1 else ""
    unusual = (encoding, delimiter) != ("utf-8", ",")
    snapshot.notes = [
        *[f"Read as {encoding} text{cells}."] * unusual,
        *describe("line", header, body.first_line, footer),
        *(f"Words after a row's last cell are in '{snapshot.schema.names[-1]}'." for _ in remarks),
    ]
    return snapshot


def _ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Parses the next block on another core while the caller works on this one."""
    if block := next(blocks, None):
        yield block
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while block := coming.result():
            coming = pool.submit(next, blocks, None)
            yield block


def _head(file: File, source: Source) -> list[str]:
    """The first lines, with their ends."""
    lines: list[str] = []
    size, header = 0, source.header_row or 0
    with file.path.open(encoding="utf-8", errors="surrogateescape", newline="") as text:
        while len(lines) < header + HEAD_ROWS and (line := text.readline(limits.ROW_BYTES)):
            if len(line) == limits.ROW_BYTES:
                raise file.unreadable(f"has a line past the limit of {limits.ROW_BYTES:,} bytes.")
            lines.append(line)
            if (size := size + len(line)) > _SAMPLE_BYTES and len(lines) > header + 20:
                break
    if header > len(lines):
        raise unsettled("header_row", f"{file.name} has only {len(lines)} lines.")
    return lines


def _wanted(lines: list[str], source: Source) -> list[str]:
    """The lines, blank where the config leaves them out."""
    skipped = {*source.skip_rows, *range(1, source.header_row or 1)}
    return ["\n" if at in skipped else line for at, line in enumerate(lines, 1)]


def _without_padding(file: File, delimiter: str, spool: Path) -> File:
    """A copy with no spaces after delimiters, where they would hide quotes or add columns."""
    with (
        file.path.open(encoding="utf-8", newline="") as text,
        NamedTemporaryFile("w", encoding="utf-8", newline="", dir=spool, delete=False) as copy,
    ):
        padded = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
        rows = (row for row, _ in split_lines(text, " ")) if delimiter == " " else padded
        csv.writer(copy, delimiter=delimiter).writerows(rows)
    return replace(file, path=Path(copy.name))


def _labels(
    file: File, rows: Sequence[Row], layout: Layout, starts: list[int], delimiter: str
) -> list[str]:
    """The header's cells, one for each column that has a name or data."""
    data = [row for row in rows[layout.start :] if len(row) == len(layout.columns)]
    used = [any(cell.strip() for cell in cells) for cells in zip(*data, strict=True)]
    labels = [] if layout.header is None else uncommented(rows[layout.header])
    width = max((at for at, is_used in enumerate(used, 1) if is_used), default=0)
    if layout.header is None:
        labels = [f"column_{at}" for at in range(1, width + 1)]
    elif width == len(labels) + 1 and delimiter.isspace() and _has_row_names(data, layout):
        labels.insert(0, "")  # R writes no name over its row names
    elif sum(bool("".join(row[len(labels) :]).strip()) for row in data) > max(len(data) / 2, 1):
        raise unsettled(
            "header_row",
            f"In {file.name}, line {starts[layout.header]} names {len(labels)} columns, but the "
            f"rows have {width} cells. Set header_row or delimiter.",
        )
    while len(labels) > width and not labels[-1].strip():
        labels.pop()
    if not labels:
        raise file.unreadable("holds no table.")
    return labels


def _has_row_names(data: list[Row], layout: Layout) -> bool:
    names = [row[0] for row in data]
    return len(set(names)) == len(names) > 1 and (layout.columns[0] == TEXT or names[0] == "1")


def _footer(body: Body, layout: Layout) -> tuple[int, Sequence[Row]]:
    """The byte where the footer begins, and its rows."""
    with body.file.path.open("rb") as stream:
        begin = stream.seek(max(body.start, body.stop - _SAMPLE_BYTES // 8))
        lines = stream.read(body.stop - begin).splitlines(keepends=True)[begin > body.start :]
    # A line with an open quote is part of a cell, and so is no footer.
    odd = [at for at, line in enumerate(lines, 1) if line.count(b'"') % 2]
    lines = lines[max(odd, default=0) :]

    def stop(count: int) -> int:
        return body.stop - sum(map(len, lines[len(lines) - count :]))

    def above(count: int) -> Iterator[list[pa.Array]]:
        return (block.columns for block in replace(body, stop=stop(count)).blocks())

    texts = (line.decode(errors="replace") for line in lines)
    rows = [row for row, _ in split_lines(texts, body.delimiter)]
    count = count_footer(rows, layout, above) if len(rows) == len(lines) else 0
    while count and lines[-count].strip() == b'""':  # a missing value in a lone column
        count -= 1
    return stop(count), rows[len(rows) - count :]
