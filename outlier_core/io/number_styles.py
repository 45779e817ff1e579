"""Works out each text column's decimal mark and unit. A few cells never decide for many."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from ..config.source import Source
from ..model.errors import choices
from .cells import bare, cast_or_none, holds_any, matches
from .files import unsettled
from .numbers import OTHER_MARK, only_with, shared_unit, without_unit
from .snapshot import Dialect

_SAMPLE = 500
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass
class _Evidence:
    decisive: Counter[str] = field(default_factory=Counter)
    """By decimal mark, the cells that are numbers with no other."""
    ambiguous: Counter[str] = field(default_factory=Counter)
    """Cells such as 1,234, by the character in them."""
    examples: dict[str, str] = field(default_factory=dict)
    has_hundreds: bool = False
    """Whether there are bare numbers of three digits, as there would be among thousands."""
    unit: str | None = None

    def add(self, cells: pa.Array) -> None:
        if self.unit is None and len(head := cells.drop_null()[:200]):
            self.unit = "" if cast_or_none(head, pa.float64()) else shared_unit(bare(head))
        if not holds_any(cells, ".,"):
            return
        marked = cells.filter(pc.or_(*(pc.match_substring(cells, mark) for mark in ".,")))
        text = pc.utf8_trim(bare(marked[:_SAMPLE]).drop_null(), "<>≤≥=*#+ ")  # marks of codes
        text = without_unit(text, self.unit or "")
        decisive = Counter({mark: only_with(mark, text) for mark in ".,"})
        ambiguous = text.filter(matches(text, _AMBIGUOUS)).to_pylist()
        if 2 * (decisive.total() + len(ambiguous)) > len(text):
            self.decisive += decisive
            self.ambiguous.update(cell[-4] for cell in ambiguous)
            self.examples |= {cell[-4]: cell for cell in ambiguous}
            self.has_hundreds |= bool(matches(cells[: 10 * _SAMPLE], r"^-?[1-9]\d\d$").any())

    @property
    def likelier(self) -> str:
        return max(".,", key=self.decisive.__getitem__)

    def proves(self, mark: str) -> bool:
        """Whether enough cells show this mark to settle the ambiguous ones by it."""
        other = OTHER_MARK[mark]
        # Of three decimals, one number in ten ends in a 0 that is dropped, and so is decisive.
        needed = max(min(20, self.ambiguous[other] / 3), min(3, self.ambiguous[mark] / 30))
        return self.decisive[mark] > self.decisive[other] and self.decisive[mark] >= needed


def with_number_styles(
    dialect: Dialect, batches: Iterable[pa.RecordBatch], source: Source
) -> Dialect:
    """The dialect with its decimal marks and units, from the first batches that show them."""
    stated = source.decimal if isinstance(source.decimal, dict) else {}
    columns: dict[str, _Evidence] = {}
    whole = _Evidence()
    for batch in batches:
        for name, cells in zip(batch.schema.names, batch.columns, strict=True):
            columns.setdefault(name, _Evidence()).add(cells)
        whole = _pooled(own for name, own in columns.items() if name not in stated)
        if source.file_decimal or dialect.delimiter == "," or whole.proves(whole.likelier):
            break
    for name in stated.keys() - columns.keys() if columns else ():
        raise unsettled("decimal", f"There is no column '{name}'. {choices(name, columns)}")

    mark = source.file_decimal or _file_mark(whole, dialect.delimiter)
    styles = {
        name: (stated.get(name) or _column_mark(name, own, mark, source), own.unit)
        for name, own in columns.items()
    }
    return replace(dialect, decimal=mark, columns=styles)


def _pooled(columns: Iterable[_Evidence]) -> _Evidence:
    whole = _Evidence()
    for own in columns:
        whole.decisive += own.decisive
        whole.ambiguous += own.ambiguous
        whole.examples |= own.examples
    return whole


def _file_mark(whole: _Evidence, delimiter: str) -> str:
    if whole.proves(whole.likelier):
        return whole.likelier
    # Semicolons are the mark of the countries where 1.234 is more than a thousand.
    cell = whole.examples.get(",") or (delimiter == ";" and whole.examples.get("."))
    if cell and delimiter != ",":
        raise unsettled(
            "decimal",
            f"'{cell}' may have a decimal mark or a thousands separator, and too few cells decide "
            'it. Set decimal to "." or ",".',
        )
    return "."


def _column_mark(name: str, own: _Evidence, mark: str, source: Source) -> str:
    """A column may differ from its file, as coordinates with points do among decimal commas."""
    other = OTHER_MARK[mark]
    if own.proves(other) and own.decisive[other] > max(1, 3 * own.decisive[mark]):
        return other
    is_contradicted = own.decisive[other] > own.decisive[mark] and "," in (mark, *own.ambiguous)
    # Fixed decimals would leave no bare numbers, and trimmed ones some decisive cells.
    looks_grouped = (
        mark == "," and own.has_hundreds and own.ambiguous[","] >= 5 and not own.decisive
    )
    if own.ambiguous and (is_contradicted or looks_grouped) and not source.file_decimal:
        cell = own.examples[own.ambiguous.most_common(1)[0][0]]
        raise unsettled(
            "decimal",
            f"In '{name}', '{cell}' may have a decimal mark or a thousands separator: the column "
            f'does not fit the file. Give its mark, as in decimal: {{{name}: "{other}"}}.',
        )
    return mark
