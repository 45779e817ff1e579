"""The columns that no detector judges: which cells are missing, and what a category holds."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..checks.text.variants import variants
from ..config.dataset import Dataset
from ..inference.measured import TEXT, column_kinds
from ..inference.names import names_id
from ..io.cells import MISSING_WORDS, PADDING, as_mask, flat, is_text
from ..io.growing import Growing
from ..io.snapshot import Snapshot
from ..model.finding import Findings

MISSING, OTHER = -1, -2
_MOST_VALUES, _LONGEST_VALUE = 500, 60
"""A column with more values, or mostly longer ones, holds free text or ids."""
_MOST_COLUMNS = 200
_MISSING_WORDS = pa.array(
    sorted({case(word) for word in MISSING_WORDS for case in (str.lower, str.upper, str.title)})
)


@dataclass(frozen=True)
class Watched:
    name: str
    codes: NDArray[np.int16]
    """Each row's place in `values`, or MISSING or OTHER."""
    values: list[str]
    """Empty unless the column is a category."""


def watch(snapshot: Snapshot, dataset: Dataset) -> list[Watched]:
    roles = {*dataset.numbers, *dataset.group_by, *dataset.exclude}
    roles |= set(dataset.time.columns if dataset.time else [])
    names = [name for name in snapshot.schema.names if name not in roles][:_MOST_COLUMNS]
    if not names:
        return []
    kinds = column_kinds(snapshot, dataset.model_copy(update={"exclude": [*roles]}))
    readers = [_Reader(name, kinds.get(name) == TEXT and not names_id(name)) for name in names]
    for batch in snapshot.batches(names):
        for reader in readers:
            reader.add(flat(batch[reader.name]))
    return [reader.watched() for reader in readers]


def variant_findings(columns: list[Watched]) -> Findings:
    found = []
    for column in columns:
        if not column.values:
            continue
        counts = Counter(
            dict(zip(column.values, np.bincount(column.codes + 2)[2:].tolist(), strict=True))
        )
        for text, usual in variants(counts).items():
            found.append(
                Findings.of(
                    np.flatnonzero(column.codes == column.values.index(text)),
                    column=column.name,
                    text=text,
                    expected_text=usual,
                    detector="auto",
                    cause="variant",
                    grade="suspect",
                    severity=1,
                    reason=f"'{text}' is much like the '{usual}' of {counts[usual]:,} rows.",
                )
            )
    return Findings.joined(found)


class _Reader:
    def __init__(self, name: str, may_be_category: bool) -> None:
        self.name, self.codes = name, Growing(np.int16)
        self.values: dict[str, int] | None = {} if may_be_category else None

    def add(self, cells: pa.Array) -> None:
        if not is_text(cells.type):
            self.codes.add(np.where(as_mask(cells.is_null(nan_is_null=True)), MISSING, OTHER))
            return
        cells = cells.cast(pa.large_string())
        if self.values is not None and len(cells[: 4 * _MOST_VALUES].unique()) <= _MOST_VALUES:
            coded = cells.dictionary_encode("encode")
            if len(coded.dictionary) <= _MOST_VALUES:
                known, texts = (
                    self.values,
                    zip(coded.dictionary.to_pylist(), _is_missing(coded.dictionary), strict=True),
                )
                places = [
                    MISSING if blank else known.setdefault(it, len(known)) for it, blank in texts
                ]
                self.codes.add(np.array(places, np.int16)[np.asarray(coded.indices)])
                self.values = known if len(known) <= _MOST_VALUES else None
                return
        self.values = None
        self.codes.add(np.where(_is_missing(cells), MISSING, OTHER))

    def watched(self) -> Watched:
        values, codes = list(self.values or ()), self.codes.array()
        is_category = (
            0 < 5 * len(values) <= len(codes) and np.median([*map(len, values)]) < _LONGEST_VALUE
        )
        return Watched(self.name, codes, values if is_category else [])


def _is_missing(cells: pa.Array) -> NDArray[np.bool_]:
    words = pc.utf8_trim(cells, PADDING).fill_null("")
    return as_mask(pc.is_in(words, _MISSING_WORDS.cast(words.type)))
