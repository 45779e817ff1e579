"""Cells to times. What a cell leaves open is decided from its whole column."""

from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..config.source import Time
from ..model.arrays import DAY, NO_TIME, SECOND, Ints, Mask
from ..model.errors import ConfigError, Problem
from ..model.table import Times
from .cells import as_mask, bare, cast_or_none, flat, is_moment, is_number, is_text, matches
from .growing import Growing
from .numbers import parse_numbers
from .snapshot import Dialect
from .time_numbers import EPOCHS, UNITS, find_unit, read_numbers
from .time_spellings import NO_OFFSET, full_year, midnights, read_spellings
from .time_zones import localize


def parse_times(cells: pa.Table, spec: Time, dialect: Dialect) -> tuple[Times, Mask]:
    """The times, and which rows hold something that is no time."""
    reader = TimeReader(spec, dialect)
    filled = [reader.add(batch) for batch in cells.to_batches()]
    times = reader.take()
    return times, np.concatenate([np.zeros(0, bool), *filled]) & (times.utc == NO_TIME)


def time_text(cells: pa.RecordBatch | pa.Table) -> pa.Array:
    """A row's time cells as one text."""
    columns = [
        column.cast(pa.date32()) if is_moment(column.type) and cells.num_columns > 1 else column
        for column in cells.columns
    ]
    return pc.binary_join_element_wise(*map(bare, columns), " ")


class TimeReader:
    """Takes a time column batch by batch."""

    def __init__(self, spec: Time, dialect: Dialect) -> None:
        self.spec, self.dialect = spec, dialect.of(spec.columns[0])
        self.format = "epoch_s" if spec.format == "%s" else spec.format
        """A strptime format or a unit. None for the usual spellings."""
        self._begun = False
        self._dated = False
        self._zones: set[tzinfo] = set()
        self._open_dates = pd.Series([], dtype=np.int64)
        self._filled = self._read = 0
        self._bad_cell = ""
        self._restart()

    def add(self, cells: pa.RecordBatch, keep: Mask | None = None) -> Mask:
        """Reads a batch and says which rows are filled. Rows not kept still help to decide."""
        micros, in_utc, open_date, filled = self._read_batch(cells)
        read = micros != NO_TIME
        self._filled += int(np.count_nonzero(filled))
        self._read += int(np.count_nonzero(read))
        if not self._bad_cell and (bad := filled & ~read).any():
            self._bad_cell = time_text(cells.slice(bad.argmax(), 1))[0].as_py()
        kept = slice(None) if keep is None else keep
        rows = slice(self._micros.size, self._micros.size + len(micros[kept]))
        self._micros.add(micros[kept])
        self._in_utc.append((rows, in_utc if isinstance(in_utc, bool) else in_utc[kept]))
        if open_date is not None and open_date.any():
            seen = pd.Series(open_date[open_date > 0]).value_counts()
            self._open_dates = self._open_dates.add(seen, fill_value=0)
            self._open.append((rows, open_date[kept].astype(np.int32)))
        return filled[kept]

    def take(self, groups: NDArray[np.int32] | None = None) -> Times:
        """The times added since the last call. `groups` tell whose hour it is that repeats."""
        micros = self._micros.array()
        order = self._day_order() if self._open else None
        for rows, open_date in self._open:
            days = _midnights(open_date, order) if order else np.full(len(open_date), NO_TIME)
            dated = np.where(days == NO_TIME, NO_TIME, micros[rows] + days)
            micros[rows] = np.where(open_date > 0, dated, micros[rows])
        zone = self._zone()
        if zone and not all(np.all(in_utc) for _, in_utc in self._in_utc):
            wall = np.ones(len(micros), bool)
            for rows, in_utc in self._in_utc:
                wall[rows] = np.logical_not(in_utc)
            micros = np.where(wall, localize(micros, zone, groups), micros)
        self._restart()
        return Times(micros, zone)

    def check_mostly_read(self) -> None:
        """A few bad cells are findings, but a majority means a wrong column or format."""
        if 2 * self._read < self._filled:
            wish = "does not fit the format" if self.spec.format else "is no time in a known format"
            raise _needs_format(f"Most cells are like '{self._bad_cell[:60]}', which {wish}.")

    def _restart(self) -> None:
        self._micros = Growing(np.int64)
        self._in_utc: list[tuple[slice, Mask | bool]] = []
        self._open: list[tuple[slice, NDArray[np.int32]]] = []

    def _zone(self) -> tzinfo | None:
        if self.spec.timezone:
            return ZoneInfo(self.spec.timezone)
        return UTC if len(self._zones) > 1 else next(iter(self._zones), None)

    def _read_batch(self, cells: pa.RecordBatch) -> tuple[Ints, Mask | bool, Ints | None, Mask]:
        """Microseconds, whether they are in UTC, any open dates, and which rows are filled."""
        first, alone = flat(cells.column(0)), cells.num_columns == 1
        if alone and is_text(first.type) and not self.format:
            first = cast_or_none(first, pa.timestamp("us")) or first  # clean ISO needs no more
        if is_moment(first.type):
            zone = pd.DatetimeTZDtype(tz=first.type.tz).tz if getattr(first.type, "tz", 0) else None
            micros = _micros(first)
            # Beside a clock column it is only a date, unless it already has the time of day.
            if alone or zone or (micros[micros != NO_TIME] % DAY).any() or _is_in_date(cells):
                self._zones |= {zone} if zone else set()
                self._begun = self._dated = self._dated or first.null_count < len(first)
                return micros, bool(zone), None, micros != NO_TIME
        elif alone and self._counts(first):
            values, invalid = parse_numbers(first, self.dialect)
            micros = read_numbers(values, str(self.format))
            return micros, self.format in EPOCHS, None, invalid | ~np.isnan(values)

        text = time_text(cells)
        filled = as_mask(text.is_valid())
        if self.format and not is_moment(first.type):
            return *self._read_format(text), None, filled
        wall, east, open_date, undated = read_spellings(text)
        self._dated = self._dated or undated.sum() < (wall != NO_TIME).sum() / 2
        wall[undated & self._dated] = NO_TIME
        in_utc = (east != NO_OFFSET) & (wall != NO_TIME)
        self._zones |= {timezone(timedelta(minutes=int(m))) for m in pd.unique(east[in_utc])}
        return wall - in_utc * east.astype(np.int64) * 60 * SECOND, in_utc, open_date, filled

    def _counts(self, cells: pa.Array) -> bool:
        """Whether the times are numbers. The first filled batch decides that, and their unit."""
        if not self.format and not self._begun:
            sample = cells.drop_null()
            sample = sample if is_number(cells.type) else bare(sample[:5000]).drop_null()
            values, invalid = parse_numbers(sample, self.dialect)
            values = values[~np.isnan(values)]
            self._begun = bool(len(values) or invalid.any())
            self.format = find_unit(values) if len(values) > invalid.sum() else None
        return self.format in UNITS

    def _read_format(self, text: pa.Array) -> tuple[Ints, bool]:
        zoned = "%z" in str(self.format).lower()
        try:
            stamps = pd.to_datetime(
                text.to_pandas(), format=self.format, errors="coerce", utc=zoned
            )
        except ValueError as error:
            raise _needs_format(f"{error}.") from None
        self._zones |= {UTC} if zoned else set()
        return _micros(pa.array(stamps)), zoned

    def _day_order(self) -> str | None:
        """The order that fits the open dates. None if a few strays leave it open."""
        dates, counts = self._open_dates.index.to_numpy(), self._open_dates.to_numpy()
        days = {order: _midnights(dates, order) for order in ("dmy", "mdy", "ymd")}
        real = {order: found != NO_TIME for order, found in days.items()}
        # 24/03/11 may start with its year. Read the wrong way, such dates scatter over decades.
        spans = {order: np.ptp(days[order][real[order]]) for order in days if real[order].any()}
        if "ymd" in spans and spans["ymd"] >= min(spans.get(o, np.inf) for o in ("dmy", "mdy")):
            del days["ymd"]
        best, *others = sorted(days, key=lambda order: -counts[real[order]].sum())
        for other in others:
            only_best, only_other = real[best] & ~real[other], real[other] & ~real[best]
            differ = real[other] & (days[best] != days[other])
            votes = counts[only_best].sum()
            # A few cells decide only if they continue a run of days that the other order scatters.
            is_decided = votes > 3 * counts[only_other].sum() and (
                5 * votes >= counts.sum()
                or (
                    spans.get(best, 0) < max(spans.get(other, 0), 31 * DAY)
                    and _is_a_run(days[best][real[best]])
                )
            )
            if differ.any() and not is_decided:
                if 10 * counts.sum() < self._read:
                    return None
                one, two, year = _date_parts(dates[differ][0])
                raise _needs_format(
                    f"Dates like {one:02}/{two:02}/{year:02} can be read in more than one order of "
                    "day and month, and the column does not decide it."
                )
        return best


def _is_in_date(cells: pa.RecordBatch) -> bool:
    """Whether the second column is the first one's month or day, as in a frame from `read`."""
    dates, second = flat(cells.column(0)), bare(cells.column(1))
    if matches(second, r"^\pL+\.?$").any():
        return True
    if (numbers := cast_or_none(second, pa.int64())) is None:
        return False
    return any(
        pc.all(pc.equal(part(dates), numbers)).as_py() for part in (pc.month, pc.day_of_year)
    )


def _is_a_run(days: Ints) -> bool:
    gaps = np.diff(np.sort(days))
    return bool(len(gaps) and gaps.max() <= 4 * np.median(gaps))


def _date_parts(open_date: Ints) -> tuple[Ints, Ints, Ints]:
    return open_date // 1_000_000, open_date // 10_000 % 100, open_date % 10_000


def _midnights(open_dates: NDArray[np.integer], order: str) -> Ints:
    parts = dict(zip(order, _date_parts(open_dates.astype(np.int64)), strict=True))
    return midnights(full_year(parts["y"]), parts["m"], parts["d"])


def _micros(moments: pa.Array) -> Ints:
    kind = pa.timestamp("us", getattr(moments.type, "tz", None))
    counts = moments.cast(kind, safe=False).view(pa.int64())
    return np.asarray(counts.fill_null(NO_TIME) if counts.null_count else counts)


def _needs_format(why: str) -> ConfigError:
    hint = 'Set the time\'s format, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y".'
    return ConfigError(Problem(("time", "format"), f"{why} {hint}"))
