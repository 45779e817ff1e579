"""Finds the columns that split a long table into series."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..io.groups import number_rows
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints
from .names import names_entity

_Codes = NDArray[np.int32]
_FEWEST_ROWS = 8
"""Smaller groups could not be judged, so a name alone does not make them."""


def find_groups(
    snapshot: Snapshot, labels: list[str], numbers: list[str], times: Ints | None
) -> list[str]:
    """Columns under which times stop repeating, or else a label named like `station` or `id`."""
    entities = [name for name in labels if names_entity(name)]
    timed = slice(None) if times is None else times != NO_TIME
    moments = None if times is None else number_rows([pa.array(times[timed])])[0]
    repeats = moments is not None and _count(moments) < 0.8 * len(moments)
    names = [*labels, *numbers] if repeats else entities
    cells = pa.Table.from_batches(snapshot.batches(names), snapshot.fields(names)) if names else {}
    codes = {name: number_rows([cells[name]])[0][timed] for name in names}
    codes = {name: own for name, own in codes.items() if 1 < _count(own) <= len(own) / 2}
    if moments is not None and repeats and (found := _separating(moments, codes, entities)):
        return found
    large = [n for n in entities if n in codes and len(codes[n]) >= _FEWEST_ROWS * _count(codes[n])]
    return large[:1]


def _separating(moments: _Codes, codes: dict[str, _Codes], entities: list[str]) -> list[str]:
    """Up to three columns whose groups have most of the times, each about once."""
    chosen: list[str] = []
    pairs, size = moments, len(moments)
    while codes and len(chosen) < 3 and _count(pairs) < 0.95 * size:
        tries = {name: _combined(pairs, own) for name, own in codes.items()}
        groups = {name: _count(_combined(*(codes[n] for n in [*chosen, name]))) for name in codes}
        # Chance alone separates rows among many groups, but leaves those groups nearly empty.
        fitting = [
            name
            for name in codes
            if _count(tries[name]) > 1.3 * _count(pairs)
            and groups[name] <= size / 2
            and (name in entities or _count(tries[name]) > 0.7 * groups[name] * _count(moments))
        ]
        if not fitting:
            break
        best = max(fitting, key=lambda name: (_count(tries[name]), name in entities))
        chosen, pairs = [*chosen, best], tries[best]
    return chosen if _count(pairs) >= 0.95 * size else []


def _combined(*codes: _Codes) -> _Codes:
    return number_rows(list(map(pa.array, codes)))[0]


def _count(codes: _Codes) -> int:
    return int(codes.max(initial=-1)) + 1
