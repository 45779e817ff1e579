"""The reviews file: a CSV file that people type, and that the review app appends to."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, get_args

from filelock import FileLock

from ..config.file import Config
from ..io.cells import PADDING
from ..io.files import File, explaining
from ..io.formats.delimiters import split_lines
from ..io.formats.text import as_utf8
from ..io.scratch import scratch_folder
from ..model.errors import ConfigError, OutlierError, Problem, choices
from ..model.fields import is_url
from ..model.review import REVIEW_COLUMNS, Review, ReviewVerdict
from ..model.wording import shorten
from .review_cells import (
    COMMENT,
    decimal_mark,
    is_backward,
    read_number,
    read_text,
    read_times,
    write_text,
    write_time,
)
from .runs import write_atomically

_DELIMITERS = ",;\t|"
_MOST_PROBLEMS = 10
_LOCK_SECONDS = 30


def reviews_path(config: Config, name: str) -> Path:
    """The dataset's `reviews`, or else reviews.csv in its output folder."""
    dataset = config.datasets.get(name)
    named = dataset.reviews if dataset else None
    if named and is_url(named):
        raise ConfigError(Problem(("reviews",), "This must be a file on this machine, not a URL."))
    return Path(named) if named else config.output / name / "reviews.csv"


def read_reviews(path: Path) -> list[Review]:
    """In the file's order, and none if there is no file. An error names each wrong line."""
    return _Sheet.read(path).reviews()


def append_reviews(path: Path, reviews: Sequence[Review]) -> None:
    """Adds lines in the file's own style, and any column that they need."""
    with _editing(path) as sheet:
        sheet.append(reviews)


def remove_reviews(path: Path, reviews: Sequence[Review]) -> int:
    """Deletes a line that says the same as each, as lines move. Gives how many there were."""
    with _editing(path) as sheet:
        lines, doomed = defaultdict[Review, list[int]](list), set()
        for held in sheet.reviews():
            lines[replace(held, line=0)].append(held.line)
        for review in reviews:
            if same := [it for it in lines[replace(review, line=0)] if it not in doomed]:
                doomed.add(review.line if review.line in same else same[-1])
        sheet.remove(doomed)
    return len(doomed)


@contextmanager
def _editing(path: Path) -> Iterator["_Sheet"]:
    """Writers take turns, and readers see the old file or the new."""
    path = path.resolve()
    with explaining(f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS):
            sheet = _Sheet.read(path)
            before = "".join(sheet.lines)
            yield sheet
            if (text := "".join(sheet.lines)) != before:
                _Sheet(path, _lines(text)).reviews()  # never leave a file that stops the next run
                write_atomically(path, text if sheet.encoding == "utf-8" else "\ufeff" + text)


class _Row(NamedTuple):
    first: int
    last: int
    """Its lines in the file, from 1."""
    cells: list[str]


@dataclass
class _Sheet:
    """The file's text, so that lines which are not edited stay as they were typed."""

    path: Path
    lines: list[str]
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> "_Sheet":
        with explaining(f"Cannot read {path}", UnicodeError):
            if not path.exists() or not path.read_bytes().strip(b"\xef\xbb\xbf \t\r\n"):
                return cls(path, [])
            with scratch_folder() as spool:
                try:
                    file, encoding = as_utf8(File(path, str(path)), None, spool)
                except OutlierError:
                    raise ConfigError(f"{path} is not a CSV file. Save it as UTF-8 CSV.") from None
                return cls(path, _lines(file.path.read_bytes().decode()), encoding)

    @property
    def delimiter(self) -> str:
        """The one that gives the header the most cells."""
        header = next(filter(_has_cells, islice(self.lines, self._title_lines(), None)), "")
        return max(_DELIMITERS, key=header.count)

    def _title_lines(self) -> int:
        """How many lines stand above the header, if none of them could be a review."""
        for at, line in enumerate(self.lines):
            cells = {
                cell.strip(f'{PADDING}"\r\n') for cell in re.split(f"[{_DELIMITERS}]", line.lower())
            }
            if _has_cells(line) and cells & {"verdict", *get_args(ReviewVerdict)}:
                return at * ("verdict" in cells)
        return 0

    def rows(self) -> list[_Row]:
        """The header and the rows under it, without blank lines and comments."""
        lines, delimiter = [*self.lines, "\n", "\n"], self.delimiter
        rows, first = [], 1 + self._title_lines()
        while first <= len(self.lines):
            last = first
            if _has_cells(lines[first - 1]):
                rest = (lines[at] for at in range(first - 1, len(lines)))
                cells, count = next(split_lines(rest, delimiter))
                if (last := first + count - 1) > len(self.lines):
                    raise ConfigError(self._problem(first, "A quote is opened and never closed."))
                if "".join(cells).strip(PADDING):
                    rows.append(_Row(first, last, cells))
            first = last + 1
        return rows

    def names(self, header: _Row) -> list[str]:
        names = [cell.strip(PADDING).lower() for cell in header.cells]
        wrong = [
            f"'{shorten(name)}' is not a column of reviews. {choices(name, REVIEW_COLUMNS)}"
            if name not in REVIEW_COLUMNS
            else f"The column '{name}' is there twice."
            for at, name in enumerate(names)
            if name and (name not in REVIEW_COLUMNS or name in names[:at])
        ]
        if wrong or "verdict" not in names:
            message = wrong[0] if wrong else "The column 'verdict' is missing."
            raise ConfigError(self._problem(header.first, message))
        return names

    def reviews(self) -> list[Review]:
        if not (rows := self.rows()):
            return []
        names, rows = self.names(rows[0]), rows[1:]
        lines = [_by_name(names, row) for row in rows]
        ends = [line[name] for line in lines for name in ("from", "to")]
        times = read_times(ends, [False, True] * len(lines)) if lines else []
        decimal = decimal_mark([line["value"] for line in lines], self.delimiter)
        reviews, problems = [], []
        for row, line, start, to in zip(rows, lines, times[::2], times[1::2], strict=True):
            try:
                reviews.append(_review(row.first, line, start, to, decimal))
            except ValueError as error:
                problems.append(self._problem(row.first, str(error)))
        if problems:
            raise ConfigError(*problems[:_MOST_PROBLEMS])
        return reviews

    def append(self, reviews: Sequence[Review]) -> None:
        if not self.rows():
            self._add(list(REVIEW_COLUMNS))
        header, *rows = self.rows()
        names = self.names(header)
        decimal = decimal_mark([_by_name(names, row)["value"] for row in rows], self.delimiter)
        lines = [_cells(review, decimal or ".") for review in reviews]
        if lacking := [n for n in REVIEW_COLUMNS if n not in names and any(it[n] for it in lines)]:
            self.reviews()  # a stray cell must not end up under a new name
            for row in reversed([header, *rows]):
                cells = (row.cells + [""] * len(names))[: len(names)]
                added = lacking if row is header else [""] * len(lacking)
                self.lines[row.first - 1 : row.last] = _lines(self._line(cells + added))
        for line in lines:
            self._add([line.get(name, "") for name in names + lacking])

    def remove(self, lines: set[int]) -> None:
        for row in reversed(self.rows()):
            if row.first in lines:
                del self.lines[row.first - 1 : row.last]

    def _add(self, cells: list[str]) -> None:
        if self.lines and not self.lines[-1].endswith(("\r", "\n")):
            self.lines[-1] += self._line_end
        self.lines += _lines(self._line(cells))

    @property
    def _line_end(self) -> str:
        return "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    def _line(self, cells: list[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerow(cells)
        return text.getvalue().removesuffix("\r\n") + self._line_end

    def _problem(self, line: int, message: str) -> Problem:
        return Problem((), message, f"{self.path}, line {line}")


def _lines(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def _has_cells(line: str) -> bool:
    return bool(line.strip()) and not COMMENT.match(line) and not line.startswith("sep=")


def _by_name(names: list[str], row: _Row) -> dict[str, str]:
    """Every column's text. Cells that are under no name are joined under the empty one."""
    named = dict(zip(names, map(read_text, row.cells), strict=False))
    strays = [cell for at, cell in enumerate(row.cells) if not "".join(names[at : at + 1])]
    return dict.fromkeys(REVIEW_COLUMNS, "") | named | {"": "".join(strays).strip(PADDING)}


def _review(
    line: int,
    cells: dict[str, str],
    start: datetime | None,
    to: datetime | None,
    decimal: str | None,
) -> Review:
    if cells[""]:
        raise ValueError(
            f"'{shorten(cells[''])}' is under no column. Put quotes around a cell that holds "
            "the separator."
        )
    verdict: Any = cells["verdict"].lower()
    if verdict not in (verdicts := get_args(ReviewVerdict)):
        wrong = f"'{shorten(cells['verdict'])}' is not a verdict." if verdict else "No verdict."
        raise ValueError(f"{wrong} {choices(verdict, verdicts)}")
    for name, moment in (("from", start), ("to", to)):
        if cells[name] and not moment:
            raise ValueError(
                f"'{shorten(cells[name])}' under '{name}' is not a time, or leaves open which day "
                "it means. Write it like 2024-05-03 or 2024-05-03 06:30."
            )
    if start and to and is_backward(start, to):
        raise ValueError("'from' is later than 'to'.")
    value = read_number(cells["value"], decimal) if cells["value"] else None
    if verdict in ("offset", "drift") and value is None:
        raise ValueError(
            f"'{shorten(cells['value'])}' is not a number, or leaves its decimal mark open."
            if cells["value"]
            else f"The verdict '{verdict}' needs a 'value' to add."
        )
    if verdict == "drift" and not (start and to and start != to):
        raise ValueError("The verdict 'drift' needs a 'from' and a later 'to'.")
    key, group, column, note = (cells[name] for name in ("key", "group", "column", "note"))
    return Review(line, verdict, start, to, key, group, column, value, note)


def _cells(review: Review, decimal: str) -> dict[str, str]:
    texts = {name: write_text(getattr(review, name)) for name in ("key", "group", "column", "note")}
    return texts | {
        "from": write_time(review.start, is_end=False),
        "to": write_time(review.to, is_end=True),
        "verdict": review.verdict,
        "value": "" if review.value is None else repr(review.value).replace(".", decimal),
    }
