"""A number for each row that tells equal rows from different ones."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .cells import as_text, flat, is_moment, is_number, is_text
from .growing import Growing
from .sandbox import sandbox
from .snapshot import Snapshot

Hashes = NDArray[np.uint64]


def row_hashes(snapshot: Snapshot, *sets: Sequence[str]) -> list[Hashes]:
    """For each set of columns, none of them empty."""
    names = list(dict.fromkeys(name for columns in sets for name in columns))
    picks = (", ".join(f"c{names.index(name)}" for name in columns) for columns in sets)
    query = f"SELECT {', '.join(f'hash({it})' for it in picks)} FROM cells"
    hashes = [Growing(np.uint64) for _ in sets]
    with sandbox() as engine:
        for batch in snapshot.batches(names):
            engine.register(
                "cells", pa.table({f"c{at}": _hashable(it) for at, it in enumerate(batch.columns)})
            )
            for whole, part in zip(hashes, engine.sql(query).to_arrow_table().columns, strict=True):
                whole.add(np.asarray(part))
    return [whole.array() for whole in hashes]


def _hashable(cells: pa.Array) -> pa.Array:
    cells = flat(cells)
    if pa.types.is_timestamp(cells.type):  # whatever its unit and zone
        return cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64())
    is_plain = is_text(cells.type) or is_moment(cells.type) or is_number(cells.type)
    is_exotic = pa.types.is_float16(cells.type) or pa.types.is_decimal256(cells.type)
    return cells if is_plain and not is_exotic else as_text(cells)
