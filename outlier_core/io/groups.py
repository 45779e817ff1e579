"""Numbers the groups of a table as it streams."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..model.arrays import Mask
from ..model.table import Groups
from .cells import Cells, as_text, flat, is_ascii, is_text, matches, trimmed
from .growing import Growing


class GroupReader:
    """Each batch has codes of its own, which are matched up once, at the end."""

    def __init__(self, schema: pa.Schema) -> None:
        self._keys = [group_cells(pa.RecordBatch.from_pylist([], schema))]
        self._codes = Growing(np.int32)
        self._count = self._settled = 0

    def add(self, cells: pa.RecordBatch, among: pa.Table | None = None) -> Mask | None:
        """Reads a batch, or only its rows in the groups `among`, and then says which those are."""
        codes, firsts = number_rows(cells.columns)
        keys, keep = group_cells(cells.take(firsts)), None
        if among is not None:
            known, _ = number_rows(pa.concat_tables([among, keys]).columns)
            wanted = np.isin(known[len(among) :], known[: len(among)])
            keys, keep = keys.filter(wanted), wanted[codes]
            codes = (wanted.cumsum() - 1)[codes[keep]]
        self._codes.add(codes + self._count)
        self._keys.append(keys)
        self._count += len(keys)
        if len(self._keys) > 64:  # or many groups in many batches would pile up
            self._merge()
        return keep

    def take(self) -> Groups:
        self._merge()
        keys = self._keys[0]
        ranks = pa.table({str(at): _sortable(flat(c)) for at, c in enumerate(keys.columns)})
        order = np.asarray(pc.sort_indices(ranks, [(n, "ascending") for n in ranks.column_names]))
        places = np.argsort(order).astype(np.int32)
        return Groups(places[self._codes.array()], keys.take(order).combine_chunks())

    def _merge(self) -> None:
        """Drops repeated keys. Those merged before come first, so their codes stay right."""
        keys = pa.concat_tables(self._keys)
        merged, firsts = number_rows(keys.columns)
        recent = self._codes.array()[self._settled :]
        recent[:] = merged[recent]
        self._keys, self._count, self._settled = [keys.take(firsts)], len(firsts), self._codes.size


def group_cells(cells: pa.RecordBatch) -> pa.Table:
    return pa.table([_as_key(flat(column)) for column in cells.columns], cells.schema.names)


def _as_key(cells: pa.Array) -> pa.Array:
    """Padding and the spelling of accents make no other group, and all blanks are one."""
    if pa.types.is_floating(cells.type):
        return pc.if_else(pc.is_nan(cells), None, cells)
    if not (is_text(cells.type) or _has_no_order(cells.type)):
        return cells
    text = trimmed(cells)
    if not is_ascii(text):
        composed = [cell and unicodedata.normalize("NFC", cell) for cell in text.to_pylist()]
        text = pa.array(composed, pa.string())
    text = pc.if_else(pc.equal(text, ""), None, text)
    return text.cast(cells.type) if pa.types.is_large_string(cells.type) else text


def _has_no_order(kind: pa.DataType) -> bool:
    return bool(pa.types.is_null(kind) or pa.types.is_nested(kind)) or isinstance(
        kind, pa.BaseExtensionType
    )


def number_rows(columns: list[Cells]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """A code for each distinct row, in the order of their first rows, and those first rows."""
    codes, *others = map(_encoded, columns)
    for other in others:
        codes = _encoded(pa.array(codes.astype(np.int64) * (other.max(initial=0) + 1) + other))
    # A new code is always one more than the highest before it.
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _encoded(cells: Cells) -> NDArray[np.int32]:
    cells = flat(cells)
    if _has_no_order(cells.type):
        cells = as_text(cells)
    return np.asarray(cells.dictionary_encode("encode").indices)


def _sortable(cells: pa.Array) -> pa.Array:
    """Numbers in a text file sort as they would in a typed one: 9 before 10."""
    if is_text(cells.type) and matches(as_text(cells).drop_null(), r"^(0|[1-9]\d{0,17})$").all():
        return cells.cast(pa.int64())
    return cells
