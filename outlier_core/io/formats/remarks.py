"""Words after the last cell of a row, in a file whose columns are lined up with spaces."""

import mmap
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import as_mask
from .blocks import Block, Body

_LAST_CELL, _REMARK = r'(?:[^\sA-Za-z"]\S*|[A-Z]{1,2})', r"[(\[]?[A-Za-z]{3}"


def has_remarks(body: Body) -> bool:
    """Whether any row goes on in words after a last cell that is a number or a code."""
    row = rf"(?m)^(?!#)(?:\S+ ){{{body.width - 1}}}{_LAST_CELL} {_REMARK}".encode()
    with (
        body.file.path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        return bool(re.compile(row).search(text, body.start, body.stop))


def with_remarks(block: Block) -> Block:
    """The block with a further column for the remarks, whose rows are then not ragged."""
    *others, last = block.columns
    cells, remarks = pc.extract_regex(last, rf"^(?P<a>{_LAST_CELL}) (?P<b>{_REMARK}.*)").flatten()
    is_split = as_mask(remarks.is_valid()) & np.isin(block.lines, list(block.ragged))
    split = set(block.lines[is_split].tolist())
    columns = [
        pc.if_else(is_split, cells, last),
        pc.if_else(is_split, remarks, pa.scalar(None, pa.string())),
    ]
    ragged = {line: text for line, text in block.ragged.items() if line not in split}
    return Block([*others, *columns], block.lines, ragged)
