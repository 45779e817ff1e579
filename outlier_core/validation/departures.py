"""The tests by which a period, or a batch, departs from those before it."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model.arrays import Floats, Ints, Mask
from ..model.wording import listed, number, share
from ..stages.measures import ROWS, SHARE_OF, SLOTS, Key

FEWEST = 3
"""Earlier periods or batches to judge by."""
_NOISE_WIDTHS = 5
_VOLUME_FACTOR, _SPREAD_FACTOR, _SHARE_POINTS = 1.5, 2.0, 0.1
"""The smallest changes that count."""
_IDLE = 0.3
"""The least share of the usual rows whose hours must be empty."""
_COMMON, _FLOOD, _RARE = 0.1, 0.3, 0.01
"""A category's shares."""
_FEW_ROWS, _IN_GROUP = 8, 1.5
"""Groups are many, so each needs so many times the change."""


class Departure(NamedTuple):
    what: str
    """The measure and its value, by which an acceptance knows it again."""
    sentence: str


class Layout:
    """Where each measure is among the columns of a frame of measures."""

    def __init__(self, columns: pd.Index) -> None:
        self.keys: list[Key] = list(columns)
        self.places = {key: at for at, key in enumerate(self.keys)}
        self._kinds: dict[str, list[int]] = {}
        for at, (_, _, kind) in enumerate(self.keys):
            self._kinds.setdefault(SHARE_OF if kind.startswith(SHARE_OF) else kind, []).append(at)
        self.is_group = np.array([bool(group) for group, _, _ in self.keys])
        self.rows = np.array(
            [self.places.get((group, "", "rows"), -1) for group, _, _ in self.keys]
        )

    def of(self, kind: str) -> Ints:
        return np.array(self._kinds.get(kind, []), np.int64)

    def beside(self, at: int, kind: str) -> int | None:
        return self.places.get((*self.keys[at][:2], kind))


@dataclass
class Comparison:
    layout: Layout
    now: Floats
    past: Floats
    """The measures of the normal periods, oldest first."""
    phases: Ints | None = None
    """Each one's place in the week, where 0 is the judged period's. None for batches."""
    is_filling: bool = False

    def departures(self) -> list[Departure]:
        if len(self.past) < FEWEST:
            return []
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # medians of measures that are absent
            if not self.rows:
                return list(self._absence())
            tests = (
                self._idle,
                self._volume,
                self._shares,
                self._levels,
                self._values,
                self._silent,
            )
            return [departure for test in tests for departure in test()]

    @property
    def rows(self) -> float:
        return float(self.now[self.layout.places[ROWS]])

    @cached_property
    def alike(self) -> Mask:
        """The earlier periods at the same place in the week."""
        return np.ones(len(self.past), bool) if self.phases is None else self.phases == 0

    @property
    def expects_rows(self) -> bool:
        rows = self.past[self.alike, self.layout.places[ROWS]][-8:]
        # So few may just fail to come, unless they have always come like clockwork.
        if not len(rows) or (rows > 0).mean() <= 0.8:
            return False
        return bool(np.median(rows) >= _FEW_ROWS or (len(rows) >= FEWEST and np.ptp(rows) == 0))

    def _absence(self) -> Iterator[Departure]:
        if self.expects_rows and not self.is_filling:
            usual = np.median(self.past[self.alike, self.layout.places[ROWS]][-4:])
            yield Departure("no rows", f"There are no rows, against {usual:,.0f} usually.")

    def _volume(self) -> Iterator[Departure]:
        at = self.layout.of("rows")
        past = np.log(np.where(self.past[:, at] > 0, self.past[:, at], np.nan))
        off, usual, noise = self._distance(np.log(self.now[at]), past)
        floor = np.maximum(np.log(_VOLUME_FACTOR), 4 / np.exp(usual / 2))
        is_off = (np.abs(off) > np.maximum(floor, noise) * self._room(at)) & np.isfinite(off)
        is_off &= (off > 0) | (not self.is_filling and self.alike.any())
        for place, expected in self._unexplained(at, is_off, np.exp(usual)):
            yield self._told(
                place, f"The row count is {self.now[place]:,.0f}, against {expected:,.0f} usually."
            )

    def _idle(self) -> Iterator[Departure]:
        """The share of the usual rows that falls in hours which are empty now."""
        at = [self.layout.places.get(("", "", f"slot {slot}")) for slot in range(SLOTS)]
        if None in at or self.is_filling:
            return
        slots = np.array(at)
        past = self.past[self.alike if self.alike.sum() >= FEWEST else slice(None)][:, slots]
        if len(past := past[past.sum(axis=1) > 0]) < FEWEST:
            return
        profile = (past / past.sum(axis=1, keepdims=True)).mean(axis=0)
        idle, usual = profile @ (self.now[slots] == 0), np.quantile((past == 0) @ profile, 0.9)
        # A few rows leave most hours empty anyway.
        by_chance = profile @ (1 - profile) ** min(self.rows, np.median(past.sum(axis=1)))
        if idle > _IDLE + max(2 * usual, 2 * by_chance):
            sentence = f"It has no rows at the times that usually bring {share(idle, 1)} of them."
            yield Departure(f"idle {idle:.1f}", sentence)

    def _shares(self) -> Iterator[Departure]:
        templates = {
            "repeated keys": "{} of the rows repeat a key, against {} usually.",
            "repeated rows": "{} of the rows are copies of others, against {} usually.",
            "missing": "'{column}' is {} missing, against {} usually.",
            "negative": "'{column}' is {} negative, against {} usually.",
        }
        for kind, template in templates.items():
            at = self.layout.of(kind)
            past, now, rows = self.past[:, at], self.now[at], self.now[self.layout.rows[at]]
            low, high = np.nanmin(past, axis=0), np.nanmax(past, axis=0)
            least = _RARE if kind == "repeated keys" else _SHARE_POINTS
            chance = 4 * np.sqrt((high * (1 - high) + (kind != "repeated keys") / rows) / rows)
            reach = np.minimum(
                np.maximum(1.5 * (high - low), least) * self._room(at), 0.75 * (1 - high)
            )
            is_off = now > high + np.maximum(np.maximum(reach, least), chance)
            if kind == "negative":
                # A level near zero, such as a winter's, crosses it without any flip.
                is_off |= (low > 0.9) & (now < 0.1) & (rows >= _FEW_ROWS)
                is_off &= (
                    [not self._is_continuous(it) and self._has_flipped(it) for it in at.tolist()]
                    if is_off.any()
                    else False
                )
            is_off &= np.isfinite(past).sum(axis=0) >= FEWEST
            for place, usual in self._unexplained(at, is_off, np.nanmedian(past, axis=0)):
                column = self.layout.keys[place][1]
                yield self._told(
                    place,
                    template.format(share(self.now[place], 1), share(usual, 1), column=column),
                )

    def _has_flipped(self, at: int) -> bool:
        """Whether the column used to keep to one side of zero."""
        shares = self.past[:, at]
        return bool(np.nanmax(shares) < 0.25 or np.nanmin(shares) > 0.75)

    def _levels(self) -> Iterator[Departure]:
        levels, spreads = self.layout.of("level"), self.layout.of("spread")
        spreads = np.array([self.layout.beside(it, "spread") for it in levels.tolist()], np.int64)
        rows, width = self.now[self.layout.rows[levels]], self.past[-28:, spreads]
        chance = 4 / np.sqrt(rows)

        off, usual, noise = self._distance(self.now[levels], self.past[:, levels])
        floor = (1 + chance) * np.nanmedian(width, axis=0)
        floor = np.where(floor > 0, floor, np.fmax(np.abs(usual) / 2, np.nanmax(width, axis=0)))
        is_off = (np.abs(off) > np.maximum(floor, noise) * self._room(levels)) & (floor > 0)
        # A few rows have a level only to within an order of magnitude.
        is_off &= (rows >= _FEW_ROWS) | (np.abs(np.log10(self.now[levels] / usual)) > 1) & (
            usual * self.now[levels] != 0
        )
        for place, before in self._unexplained(levels, is_off, usual):
            if not self._is_continuous(place, abs(self.now[place] - before)):
                yield self._changed(place, "median", before)

        # A column that is often flat, like rain, has no usual spread to depart from.
        past = np.log(self.past[:, spreads])
        off, usual, noise = self._distance(np.log(self.now[spreads]).clip(-700), past.clip(-700))
        is_wide = np.abs(off) > np.maximum(np.log(_SPREAD_FACTOR) + chance, noise) * self._room(
            spreads
        )
        is_wide &= (
            ~np.isinf(past).any(axis=0)
            & (rows >= 2 * _FEW_ROWS)
            & ~is_off
            & (
                (off > 0)
                | (not self.is_filling)
                | (rows >= self.past[-1, self.layout.rows[levels]] / 2)
            )
        )
        for place, before in self._unexplained(spreads, is_wide, np.exp(usual)):
            if not self._is_continuous(place):
                yield self._changed(place, "spread", before)

    def _is_continuous(self, at: int, change: float = 0) -> bool:
        """Whether the column has come there by small steps, as a river in flood does."""
        if None in (
            places := [self.layout.beside(at, it) for it in ("first", "last", "step", "swing")]
        ):
            return False
        first, last, step, swing = np.array(places)
        before = self.past[~np.isnan(self.past[:, last]), last][-1:]
        seam = np.abs(self.now[first] - before).sum()
        return bool(
            len(before)
            and np.maximum(seam, self.now[step]) < max(self.now[swing] + seam, change) / 2
        )

    def _values(self) -> Iterator[Departure]:
        at, filled = self.layout.of(SHARE_OF), self.past[:, self.layout.places[ROWS]] > 0
        columns = np.array([self.layout.keys[it][1] for it in at.tolist()], object)
        for column in dict.fromkeys(columns.tolist()):
            own = at[columns == column]
            past, now = self.past[filled][:, own], self.now[own]
            past = np.nan_to_num(past[~np.isnan(past).all(axis=1)])
            if len(past) < FEWEST or not np.nansum(now) or self.rows < _FEW_ROWS:
                continue
            # In a column of batch names or dates, new values flood in all the time.
            earlier = np.maximum.accumulate(past)[:-1]
            if ((past[1:] > _FLOOD / 2) & (earlier < _RARE)).any(axis=1).mean() > 0.15:
                continue
            low, now = past.min(axis=0), np.nan_to_num(now)
            is_gone = (low >= _COMMON) & (now < low / 10) & (low * self.rows > _FEW_ROWS)
            is_gone &= (low > 0.5) | (not self.is_filling)
            is_new = (now >= _FLOOD) & (past.max(axis=0) < _RARE) & (now * self.rows > _FEW_ROWS)
            for place, now_share, usual in zip(
                *(it[is_gone | is_new] for it in (own, now, np.median(past, axis=0))), strict=True
            ):
                value = self.layout.keys[place][2].removeprefix(SHARE_OF)
                shares = f"{share(now_share, 1)} of the rows, against {share(usual, 1)}"
                sentence = f"'{column}' is '{value}' in {shares} usually."
                yield self._told(place, sentence)

    def _silent(self) -> Iterator[Departure]:
        """Groups that were always there. If such groups often drop out, a few are no news."""
        at = self.layout.of("rows")
        at, filled = at[self.layout.is_group[at]], self.past[:, self.layout.places[ROWS]] > 0
        alike = filled & self.alike if (filled & self.alike).sum() >= FEWEST else filled
        rows = np.nan_to_num(self.past[alike][-10:, at])
        if len(rows) < FEWEST or not self.alike.any():
            return
        absences, usual = (rows == 0).sum(axis=0), np.median(rows, axis=0)
        so_far = min(self.rows / usual.sum(), 1) if self.is_filling else 1
        is_due = (usual * so_far >= _FEW_ROWS) | ((np.ptp(rows, axis=0) == 0) & (so_far > 0.5))
        silent = at[(absences == 0) & is_due & ~(self.now[at] > 0)]
        if len(silent) > 3 * (absences == 1).sum() / len(rows):
            names = [self.layout.keys[it][0] for it in silent.tolist()]
            yield Departure(f"silent {names[:50]}", f"Groups went silent: {listed(names, 10)}.")

    def _distance(self, now: Floats, past: Floats) -> tuple[Floats, Floats, Floats]:
        """From the nearest believable level; the usual level; and how far noise reaches."""
        count = np.isfinite(past).sum(axis=0)
        if self.phases is None or not np.isfinite(past[self.alike]).any():
            # With no calendar to go by, any level that has been seen may recur.
            levels = past
        else:
            overall, levels = np.nanmedian(past, axis=0), np.empty((0, len(now)))
            offsets = {
                it: np.nan_to_num(np.nanmedian(past[self.phases == it], axis=0) - overall)
                for it in set(self.phases.tolist())
            }
            if self.alike.sum() >= FEWEST:
                past = past - np.array([offsets[it] - offsets[0] for it in self.phases.tolist()])
                count = count * (1 - 1 / self.alike.sum()) ** 2
            else:
                levels = past
        steps = np.diff(pd.DataFrame(past).ffill().to_numpy(), axis=0) + 0 * past[1:]
        trend = np.nan_to_num(np.nanmedian(steps, axis=0))
        noise = (
            np.nanquantile(np.abs(steps - trend), 0.75, axis=0)
            / 1.63
            * _NOISE_WIDTHS
            * (1 + 3 / count)
        )
        last, usual = pd.DataFrame(past).ffill().to_numpy()[-1], np.nanmedian(past[-8:], axis=0)
        offs = now - np.vstack([usual, last, last + trend, levels])
        nearest = np.take_along_axis(
            offs, np.nan_to_num(np.abs(offs), nan=np.inf).argmin(axis=0)[None], 0
        )[0]
        return np.where(np.isfinite(past).sum(axis=0) >= FEWEST, nearest, np.nan), usual, noise

    def _room(self, at: Ints) -> Floats:
        """A period that has only begun is not yet like a whole one."""
        usual = np.nanmedian(
            self.past[self.past[:, self.layout.places[ROWS]] > 0, self.layout.places[ROWS]]
        )
        is_early = self.is_filling and self.rows < 0.75 * usual
        return np.where(self.layout.is_group[at], _IN_GROUP, 1.0) * (1 + is_early)

    def _unexplained(self, at: Ints, is_off: Mask, usual: Floats) -> Iterator[tuple[int, float]]:
        """Those that are off, but for groups that only share what the whole table shows."""
        whole = {self.layout.keys[it][1:] for it in at[is_off & ~self.layout.is_group[at]].tolist()}
        for place, value in zip(at[is_off].tolist(), usual[is_off].tolist(), strict=True):
            if not (self.layout.is_group[place] and self.layout.keys[place][1:] in whole):
                yield place, value

    def _changed(self, at: int, measure: str, usual: float) -> Departure:
        column, now = self.layout.keys[at][1], number(self.now[at], 4)
        return self._told(
            at, f"The {measure} of '{column}' is {now}, against {number(usual, 4)} usually."
        )

    def _told(self, at: int, sentence: str) -> Departure:
        group = self.layout.keys[at][0]
        sentence = f"In {group}, {sentence[0].lower()}{sentence[1:]}" if group else sentence
        return Departure(f"{self.layout.keys[at]} {self.now[at]:.2g}", sentence)
