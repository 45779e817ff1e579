"""Shares of rows that repeat, and of values that are missing or negative."""

from collections.abc import Iterator

import numpy as np

from ...model.wording import share
from .comparison import FEW_ROWS, FEWEST, Comparison, Departure

_TESTS = {
    "repeated keys": (0.01, "{} of the rows repeat a key, against {} usually."),
    "repeated rows": (0.1, "{} of the rows are copies of others, against {} usually."),
    "missing": (0.1, "'{column}' is {} missing, against {} usually."),
    "negative": (0.1, "'{column}' is {} negative, against {} usually."),
}
"""Each one's smallest rise that counts, and its sentence."""


def shares(it: Comparison) -> Iterator[Departure]:
    for kind, (least, template) in _TESTS.items():
        at = it.layout.of(kind)
        past, now, rows, room = it.past[:, at], it.now[at], it.now[it.layout.rows[at]], it.room(at)
        low, high = np.nanmin(past, axis=0), np.nanmax(past, axis=0)
        chance = 4 * np.sqrt((high * (1 - high) + (kind != "repeated keys") / rows) / rows)
        # However much a share swings, most of the way to all is too far.
        reach = np.minimum(np.maximum(1.5 * (high - low), least) * room, 0.75 * (1 - high))
        is_off = now > high + np.maximum(reach, chance).clip(least)
        if kind == "negative":
            is_off |= (low > 0.9) & (now < 0.1) & (rows >= FEW_ROWS)
            is_off[is_off] = [_has_flipped(it, place) for place in at[is_off].tolist()]
        is_off &= np.isfinite(room) & (np.isfinite(past).sum(axis=0) >= FEWEST)
        for place, usual in it.worth_telling(at, is_off, np.nanmedian(past, axis=0)):
            column = it.layout.keys[place][1]
            yield it.told(
                place, template.format(share(it.now[place], 1), share(usual, 1), column=column)
            )


def _has_flipped(it: Comparison, at: int) -> bool:
    """A series, such as a winter's warmth, may cross zero, but does not jump to its mirror."""
    if np.nanmax(it.past[:, at]) > 0.25 and np.nanmin(it.past[:, at]) < 0.75:
        return False
    if not (places := it.layout.beside(at, "level", "spread", "swing")):
        return True
    level, spread, swing = it.past[:, places].T
    if not np.nanmedian(swing / spread) > 1.5:  # its level stays put within a period
        return True
    mirrored = -it.now[places[0]] / np.nanmedian(level[-FEWEST:])
    return bool(0.5 < mirrored < 2 and not it.is_continuous(at))
