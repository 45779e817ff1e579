"""Finds the table among the titles, unit rows and footers of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile

import pyarrow as pa

from ..cells import MISSING_WORDS, PADDING
from ..time_spellings import parts_of

Row = Sequence[str]
HEAD_ROWS = 600
"""How far down the table may start."""

BLANK, MISSING, NUMBER, TIME, TEXT = "_?0T."
"""The kinds of cell, one letter each, so that a row's kinds make a string."""

_NUMBER = re.compile(
    r"[<>]?[-+−(]?[$€£¥]?-?(\d+([.,'’\s]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?\)?-?\s?[%$€£*#+]?"
    r"|[-+]?inf",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-=+ ]+|[$€£%‰]|°.?|deg.*|[µμ\w]{1,4}/[\w/^²³]+|[ymdh:/ -]{5,}|utc|units?"
    r"|[kmcµμ]?(g|m|s|l|w|wh|v|a|pa|hz|bar)[²³23]?|hpa|pp[mb]|eur|usd|[cfk]",
    re.IGNORECASE,
)
_LINKING_WORDS = re.compile(r"\b(the|is|are|was|were|of|from|with|this|these|by|and|for|at)\b")
_TIME_NAME = re.compile(r"time|date|datum|zeit|day|^ts$", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if shape.lower() in MISSING_WORDS:
        return MISSING if shape else BLANK
    return NUMBER if _NUMBER.fullmatch(shape) else TIME if parts_of(shape) else TEXT


_ZEROS = str.maketrans("123456789", "0" * 9)


def kinds_of(row: Row) -> str:
    return "".join(_kind(cell.strip(PADDING).translate(_ZEROS)) for cell in row)


def count_values(kinds: str) -> int:
    return kinds.count(NUMBER) + kinds.count(TIME)


def is_comment(row: Row) -> bool:
    """`#` before other cells names a column, and `#N/A` and `#12` are cells."""
    return list(row) == ["#"] or bool(row and re.match(r"#(?!N/A|[A-Z/0]+[!?]|\d).|```", row[0]))


def uncommented(row: Row) -> list[str]:
    return [row[0].lstrip("# "), *row[1:]] if is_comment(row) else list(row)


def usual_width(kinds: Iterable[str]) -> int:
    """How many cells most rows have. Rows with values count before titles and prose."""
    widths = Counter((bool(count_values(row)), len(row)) for row in kinds if row.strip(BLANK))
    return max(widths, key=lambda key: (key[0], widths[key]), default=(False, 0))[1]


@dataclass(frozen=True)
class Layout:
    header: int | None
    """The row with the names, if there is one."""
    start: int
    """The first row of data."""
    columns: str
    """The usual kind of each column's cells."""


def find_layout(rows: Sequence[Row], header: int | None, *, is_aligned: bool = False) -> Layout:
    """The layout of a table's first rows, under the given header or the likeliest one."""
    kinds = _with_codes(rows, ["" if is_comment(row) else kinds_of(row) for row in rows])
    begin = _past_details(rows, kinds) if header is None else header + 1
    width = usual_width(kinds[begin:])
    body = [row for row in kinds[begin:] if len(row) == width and count_values(row)]
    columns = "".join(
        max(TEXT + NUMBER + TIME, key=cells.count) for cells in zip(*body, strict=True)
    )
    columns = columns or TEXT * width
    first = next((at for at in range(begin, len(rows)) if is_sound(kinds[at], columns)), None)
    if header is None:
        above = range(begin, min(len(rows), 30) if first is None else first)
        rows = [
            [] if at in above and _is_prose(row, is_aligned) else row for at, row in enumerate(rows)
        ]
        header = _likeliest_header(rows, above, columns)
        if header is None and first is not None and _are_numbered_names(rows[first]):
            header = first
    if header is None:
        start = begin if first is None else first
        while start > begin and count_values(kinds[start - 1]) and rows[start - 1]:
            start -= 1
        return Layout(None, start, columns)
    between = range(header + 1, first or 0)
    units = [at for at in between if _describes_columns(rows[at], kinds[at], columns)]
    units += [at for at in between if is_comment(rows[at]) and not count_values(kinds_of(rows[at]))]
    # A lone dash is a unit of none, unless the column has more of them.
    units = [at for at in units if list(rows[at]) != ["-"] or rows.count(rows[at]) == 1]
    return Layout(header, max(units, default=header) + 1, columns)


def named_fields(labels: Row) -> list[pa.Field]:
    """Text fields with distinct, tidy names. Each keeps its label as written, for the output."""
    names: dict[str, str] = {}
    for at, label in enumerate(labels, 1):
        name = stem = " ".join(label.strip(PADDING).split()) or f"column_{at}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = label
    return [pa.field(name, pa.string(), metadata={"label": names[name]}) for name in names]


def label_of(field: pa.Field) -> str:
    return str((field.metadata or {}).get(b"label", field.name.encode()).decode())


def describe(noun: str, header: int | None, start: int, footer: Sequence[Row]) -> list[str]:
    """Notes on a layout, whose `header` and `start` are numbers of lines or rows, from 1."""
    notes = []
    if header is None:
        notes.append(f"There is no header, and the data starts in {noun} {start}.")
    elif start > 2:
        notes.append(f"The names are in {noun} {header}, and the data starts in {noun} {start}.")
    if texts := [text for row in footer if (text := " ".join(" ".join(row).split()))]:
        notes.append(f"The footer is left out, from '{texts[0][:60]}' on.")
    return notes


def _with_codes(rows: Sequence[Row], kinds: list[str]) -> list[str]:
    """The kinds, with a word such as `MM` as missing where it recurs in a column of numbers."""
    valued = [at for at, own in enumerate(kinds) if count_values(own)]
    numbers = Counter(at for own in kinds for at, kind in enumerate(own) if kind == NUMBER)
    words = [
        (at, place)
        for at in valued
        for place, kind in enumerate(kinds[at])
        if kind == TEXT and numbers[place] > 2
    ]
    counts = Counter((place, rows[at][place]) for at, place in words)
    for at, place in words:
        if counts[place, rows[at][place]] > 1:
            kinds[at] = kinds[at][:place] + MISSING + kinds[at][place + 1 :]
    return kinds


def _past_details(rows: Sequence[Row], kinds: list[str]) -> int:
    """Where a header follows a gap under a block of details, which can look like data."""
    for at in range(1, min(len(rows) // 2 + 1, len(rows) - 1)):
        gap, names, data = kinds[at - 1 : at + 2]
        if len(names) == len(data) > 1 and set(names) == {TEXT} and not gap.strip(BLANK):
            above = [row for row in kinds[:at] if row.strip(BLANK)]
            goes_on = above[:1] == [names] and set(above[1:]) <= {data}  # a table with a gap in it
            if count_values(data) and not goes_on and rows[at] not in rows[:at]:
                return at
    return 0


def is_sound(kinds: str, columns: str) -> bool:
    """Whether the row has values, and nothing else where values belong."""
    if len(kinds) != len(columns):
        return False
    pairs = [pair for pair in zip(kinds, columns, strict=True) if pair[1] != TEXT]
    fits = [kind == usual for kind, usual in pairs if kind not in (BLANK, MISSING)]
    return bool(fits) and all(fits)


def _likeliest_header(rows: Sequence[Row], above: range, columns: str) -> int | None:
    width = len(columns)
    filled = [at for at in above if "".join(rows[at]).strip("# \t")]
    blocks = dict(
        zip(filled, accumulate(b - a > 1 for a, b in pairwise([-1, *filled])), strict=True)
    )
    # A comment names the columns only if nothing but units lies between it and the data.
    last = list(takewhile(lambda at: len(uncommented(rows[at])) == width, reversed(filled)))[:3]
    if [row[:1] for row in rows[above.stop : above.stop + 2]] == [["1"], ["2"]]:
        last += [at for at in filled[-1:] if len(rows[at]) == width - 1]  # `#` numbers the rows
    scores = {}
    for at in filled:
        row = [cell.strip() for cell in uncommented(rows[at])]
        kinds = kinds_of(row)
        names = {cell for cell, kind in zip(row, kinds, strict=True) if kind == TEXT}
        names = {name for name in names if any(map(str.isalnum, name))}
        too_few = 2 * (len(kinds) - kinds.count(BLANK)) < width or len(row) < min(width, 2)
        is_aside = is_comment(rows[at]) and at not in last[: 1 if width == 1 else None]
        is_title = width == 1 and blocks[at] != blocks[filled[-1]]
        if (names or TIME in kinds) and not (too_few or is_aside or is_title):
            over_times = [name for name, kind in zip(row, columns, strict=False) if kind == TIME]
            scores[at] = (
                not is_comment(rows[at]),
                min(len(names) + (width > 2 and not row[0]), width),  # an index may have no name
                len(row) == width,
                any(map(_TIME_NAME.search, over_times)) or row[0].lower() in ("yy", "yyyy", "year"),
                width == 1 or not all(map(_UNIT.fullmatch, names)),
                blocks[at],
                not row[0].endswith(":"),
                width == 1 or " ".join(row).capitalize() != " ".join(row),
            )
    best = max(scores, key=scores.__getitem__, default=None)
    while width == 1 and best is not None and best + 1 in scores and _is_title(rows, best):
        best += 1
    return best


def _is_prose(row: Row, is_aligned: bool) -> bool:
    """Whether the row is a sentence, which its spaces or its commas have split."""
    row = uncommented(row)
    text = " ".join(row).strip()
    links, has_stop = set(_LINKING_WORDS.findall(text)), text.endswith(".")
    if not is_aligned:
        runs_on = all(re.match(" [a-z]|$", cell) for cell in row[1:])
        return bool(links) and has_stop and runs_on and len(text.split()) > 4
    links &= set(row[1:-1])  # `from` or `for` may name a column
    return "the" in links or bool(links and (has_stop or row[0].istitle()))


def _is_title(rows: Sequence[Row], at: int) -> bool:
    """Whether a lone column's name is in the next row, which may also be a unit or a bad cell."""
    own, following = rows[at][0].strip(), rows[at + 1][0].strip()
    is_cell = rows.count(rows[at + 1]) > 1 or re.search(r"^#|(^|\s)[-+]?[\d.,]+$", following)
    is_title = " " in own or (own.istitle() and not following.isupper())  # `ERR` is a cell
    return is_title and not (is_cell or _UNIT.fullmatch(following))


def _are_numbered_names(row: Row) -> bool:
    """Whether the row names its columns by years, or 0, 1, 2."""
    numbers = [int(cell) for cell in row if cell.strip().isdecimal()]
    if len(numbers) < max(2, len(row) // 2) or len(numbers) < kinds_of(row).count(NUMBER):
        return False
    are_years = numbers == sorted(set(numbers)) and numbers[0] >= 1800 and numbers[-1] <= 2200
    return are_years or numbers == list(range(len(numbers)))


def _describes_columns(row: Row, kinds: str, columns: str) -> bool:
    """Whether a row between the header and the first sound row holds units or the like."""
    if count_values(kinds) or not kinds.strip(BLANK):
        return False
    cells = [cell.strip() for cell in row]
    is_named = any(kind == TEXT == usual for kind, usual in zip(kinds, columns, strict=False))
    are_units = all(_UNIT.fullmatch(cell) and cell.lower() != "n/a" for cell in cells if cell)
    if are_units and not is_named:
        return True
    words = {
        cell
        for cell, kind, usual in zip(cells, kinds, columns, strict=False)
        if kind == TEXT != usual
    }
    return len(words) > 1 or (bool(words) and not cells[0])
