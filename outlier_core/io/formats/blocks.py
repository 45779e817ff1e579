"""Parses the body of a delimited file, block by block."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ...model import limits
from ...model.arrays import Ints, Mask
from ...model.deadline import check_deadline
from ..cells import as_mask, flat, holds_any, text_bytes, trimmed
from ..files import File, explaining, unsettled
from .layout import count_values, is_comment, is_sound, kinds_of
from .text import wrong_encoding

BLOCK_BYTES = 1 << 21


class Block(NamedTuple):
    columns: list[pa.Array]
    lines: Ints
    """The line that each row starts in."""
    ragged: dict[int, str]
    """The text of the rows with too few or too many cells, by line."""


@dataclass(frozen=True)
class Body:
    """The rows of a file in UTF-8, between its header and its footer."""

    file: File
    start: int
    stop: int
    first_line: int
    delimiter: str
    width: int
    """How many columns the table has."""
    usual_width: int
    """How many cells a line has, with any empty ones at its end."""
    skip_lines: tuple[int, ...]
    quotes: bool | None
    """As the source key."""
    kinds: str
    """The usual kind of each column's cells."""
    may_be_short: bool = False
    """Whether this file's rows leave out their last cells when those are empty."""

    def blocks(self) -> Iterator[Block]:
        line, position, size = self.first_line, self.start, BLOCK_BYTES * (1 + self.width // 50)
        with explaining(f"Cannot read {self.file.name}"), self.file.path.open("rb") as stream:
            while position < self.stop:
                check_deadline()
                stream.seek(position)
                data = stream.read(min(size, self.stop - position))
                is_last = len(data) < size or position + size == self.stop
                end = (
                    len(data)
                    if is_last
                    else (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1)
                )
                block, next_line = self._parse(data, end, line) if end else (None, line)
                if block:
                    yield block
                    line, position = next_line, position + end
                elif is_last or size > limits.ROW_BYTES:
                    raise self.file.unreadable(
                        f"is cut short, or has a quote that is never closed, in line {next_line}."
                    )
                else:  # it ends within a row
                    size *= 2

    def _parse(self, data: bytes, end: int, line: int) -> tuple[Block | None, int]:
        """The rows and the line after them, or else the line where a quote is left open."""
        is_quoted = self.quotes is not False and b'"' in data
        text = memoryview(data)[:end]
        if is_quoted:  # an added blank line stays a row of its own only if all quotes are closed
            text = memoryview(data[:end] + (b"\r\n" if data[end - 1] in b"\r\n" else b"\n\n"))
        columns, ragged = self._split(text, is_quoted)
        spans = np.ones(len(columns[0]), np.int64)
        for column in columns if is_quoted else ():
            if holds_any(column, "\r\n"):
                spans += np.asarray(pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0))
        lines = line + spans.cumsum() - spans
        if is_quoted and spans[-1] > 1:
            return None, int(lines[-1])
        next_line = int(lines[-1]) + (not is_quoted)
        if self.quotes is None and (long := np.flatnonzero(spans > 1)).size:
            self._check_quotes([column.take(long) for column in columns], lines[long])

        for at in self._overflowing(columns):
            cells = [column[at].as_py() or "" for column in columns]
            ragged[at] = self.delimiter.join(cells).rstrip(self.delimiter)
        if len(columns) > self.width:
            columns = [*columns[: self.width - 1], self._last_cells(columns)]
        unwanted = self._blank(columns) | np.isin(lines, self.skip_lines)
        faults = {int(lines[at]): text for at, text in ragged.items() if not unwanted[at]}
        if unwanted.any():
            columns, lines = [column.filter(~unwanted) for column in columns], lines[~unwanted]
        return Block(columns, lines, faults), next_line

    def _check_quotes(self, columns: list[pa.Array], lines: Ints) -> None:
        """A stray quote that a later one closes makes one cell of all the rows between them."""
        rows = pc.binary_join_element_wise(*columns, self.delimiter, null_handling="replace")
        marks = np.asarray(pc.count_substring(rows, self.delimiter))
        for at in np.flatnonzero(marks >= 2 * (self.width - 1)).tolist():
            inner = [line.split(self.delimiter) for line in rows[at].as_py().splitlines()[1:]]
            if count_values(self.kinds):
                fits = [is_sound(kinds_of(row[: len(self.kinds)]), self.kinds) for row in inner]
            else:
                fits = [len(row) == self.width > 2 for row in inner]
            if 2 * sum(fits) > len(fits):
                raise unsettled(
                    "quotes",
                    f"In {self.file.name}, a quote in line {lines[at]} takes the rows up to line "
                    f"{lines[at] + len(inner)} into one cell. Correct it, or set quotes to false "
                    "if quotes are ordinary characters, or to true if that is one cell.",
                )

    def _split(self, text: memoryview, is_quoted: bool) -> tuple[list[pa.Array], dict[int, str]]:
        """A cell a column for every row, blank and ragged ones too, and the ragged rows' text."""
        odd: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        names = list(map(str, range(self.usual_width)))
        try:
            str(text, "utf-8")
            table = arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(text)),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=is_quoted and '"',
                    newlines_in_values=is_quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=self.width > 1,
                ),
            )
        except UnicodeDecodeError as error:
            raise wrong_encoding(self.file, error) from None
        if not odd:
            return list(map(flat, table.columns)), {}

        rows, ragged = [], {}
        for at, line in odd.items():
            cells, is_ragged = self._fit(line)
            rows.append(cells)
            if is_ragged:
                ragged[at] = line
        mended = pa.table([pa.array(c, pa.string()) for c in zip(*rows, strict=True)], names)
        is_odd = np.zeros(len(table) + len(odd), bool)
        is_odd[list(odd)] = True
        order = np.where(is_odd, len(table) + is_odd.cumsum(), (~is_odd).cumsum()) - 1
        return list(map(flat, pa.concat_tables([table, mended]).take(order).columns)), ragged

    def _fit(self, line: str) -> tuple[list[str | None], bool]:
        """A row of another width at the usual one, with all its text, and whether it is ragged."""
        quote = None if self.quotes is False else '"'
        cells = next(csv.reader([line], delimiter=self.delimiter, quotechar=quote), [])
        if is_comment(cells) and len(line.splitlines()) == 1:
            cells = []
        is_short = len(cells) < self.width and not self.may_be_short
        while len(cells) > self.width and not cells[-1].strip(" "):
            cells.pop()
        is_long = len(cells) > self.width
        if is_long:
            cells[self.width - 1 :] = [self.delimiter.join(cells[self.width - 1 :])]
        fitted = [cell or None for cell in cells] + [None] * (self.usual_width - len(cells))
        return fitted, is_short or is_long

    def _overflowing(self, columns: list[pa.Array]) -> list[int]:
        """The rows with text in the unnamed columns that are otherwise empty."""
        spare = columns[self.width :]
        return np.flatnonzero(~self._blank(spare)).tolist() if spare else []

    def _last_cells(self, columns: list[pa.Array]) -> pa.Array:
        last, *spare = columns[self.width - 1 :]
        if (fits := self._blank(spare)).all():
            return last
        joined = pc.binary_join_element_wise(last, *spare, self.delimiter, null_handling="replace")
        return pc.if_else(fits, last, pc.utf8_rtrim(joined, self.delimiter))

    def _blank(self, columns: list[pa.Array]) -> Mask:
        """Rows with nothing in them. In a lone column, `""` is a missing value instead."""
        edges, content = text_bytes(columns[0])
        if not columns[0].null_count and len(content):
            starts = content.take(edges[:-1], mode="clip")
            if starts.min() > 32 and starts.max() < 128:  # no first cell starts with padding
                return np.zeros(len(starts), bool)
        blank = np.ones(len(columns[0]), bool)
        for column in columns:
            blank &= ~as_mask(pc.not_equal(trimmed(column), ""))
            if not blank.any():
                break
        return blank & ~as_mask(pc.equal(columns[0], ""))
