"""Writes delimited text, with quotes only around the cells that need them."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ...stats.batches import one_behind
from ..cells import as_text, holds_any, text_bytes
from ..mixed import unmarked
from ..snapshot import Dialect
from .layout import label_of


def write_delimited(batches: Iterable[pa.RecordBatch], stream: IO[bytes], dialect: Dialect) -> None:
    encoder = codecs.getincrementalencoder(dialect.encoding)()

    def write(columns: list[pa.Array]) -> None:
        data = _lines(columns, dialect)
        stream.write(data if dialect.encoding == "utf-8" else encoder.encode(str(data, "utf-8")))

    def write_batch(batch: pa.RecordBatch) -> None:
        cells = zip(batch.schema, batch.columns, strict=True)
        write([unmarked(field, as_text(column, dialect.decimal)) for field, column in cells])

    first = next(batches := iter(batches), None)
    if first is not None:
        write([pa.array([label_of(field)]) for field in first.schema])
        one_behind(write_batch, chain([first], batches))


def _lines(columns: list[pa.Array], dialect: Dialect) -> memoryview:
    if dialect.delimiter != " ":
        # Arrow's writer is three times as quick, but it quotes either all text or none.
        with suppress(pa.ArrowInvalid):
            return _bare_lines(columns, dialect)
    *others, last = [_quoted(text, dialect.delimiter) for text in columns]
    last = pc.binary_join_element_wise(last, dialect.line_end, "", null_handling="replace")
    lines = pc.binary_join_element_wise(*others, last, dialect.delimiter, null_handling="replace")
    return text_bytes(lines)[1].data


def _bare_lines(columns: list[pa.Array], dialect: Dialect) -> memoryview:
    options = arrow_csv.WriteOptions(
        include_header=False,
        batch_size=max(len(columns[0]), 1),  # it reserves memory for this many rows
        delimiter=dialect.delimiter,
        eol=dialect.line_end,
        quoting_style="none",
    )
    lines = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.record_batch(columns, [""] * len(columns)), lines, options)
    return memoryview(lines.getvalue())


def _quoted(text: pa.Array, delimiter: str) -> pa.Array:
    if delimiter == " ":  # a run of spaces is one delimiter, so an empty cell must show
        text = text.fill_null("")
    elif not holds_any(text, f'{delimiter}"\r\n'):
        return text
    needed = rf'["\r\n\x{{{ord(delimiter):x}}}]' + ("|^$|\t" if delimiter == " " else "")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, needed), quoted, text)
