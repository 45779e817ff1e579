"""Numbers, times and names as reasons, pages and figures spell them."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import starmap

import numpy as np

from .arrays import Floats

NOTHING = "–"
_CAUSES = {
    "extreme": "extreme {noun}{s}",
    "spike": "spike{s}",
    "invalid": "invalid {noun}{s}",
    "sentinel": "code{s} for “no reading”",
    "unit_slip": "slip{s} of unit",
    "stuck": "stuck {noun}{s}",
    "offset": "offset {noun}{s}",
    "noise": "noisy {noun}{s}",
    "drift": "drifting {noun}{s}",
    "inconsistent": "inconsistent {noun}{s}",
    "bad_time": "time{s} far from the others",
    "duplicate": "repeated row{s}",
    "variant": "variant spelling{s}",
    "rule": "breach{es} of a rule",
    "review": "reviewed {noun}{s}",
    "out_of_range": "{noun}{s} out of range",
    "zero_zero": "{noun}{s} at 0,0",
    "swapped": "swapped {noun}{s}",
    "sign_flip": "{noun}{s} with a flipped sign",
    "isolated": "isolated {noun}{s}",
    "too_fast": "{noun}{s} too far to reach in time",
    "out_of_bounds": "{noun}{s} out of bounds",
}


def number(value: float, digits: int = 5) -> str:
    """With about this many digits, but never fewer than come before the point."""
    if math.isnan(value):
        return NOTHING
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}".replace("-", "−")
    mantissa, _, exponent = f"{value + 0.0:,.{digits}g}".partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def caused(count: int, noun: str, cause: str) -> str:
    """Such as "315 points at 0,0"."""
    words = _CAUSES.get(cause, "flagged {noun}{s}")
    s, es = ("", "") if count == 1 else ("s", "es")
    return f"{count:,} {words.format(noun=noun, s=s, es=es)}"


def share(part: float, whole: float) -> str:
    """A percentage that is 0% or 100% only when it really is."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.01:
        return "<0.01%"
    if 99.5 <= percent < 100:
        return ">99%"
    return f"{number(percent, 2)}%"


def moment(time: datetime) -> str:
    """On its own clock, and without the zeros that end it."""
    text = time.replace(tzinfo=None).isoformat(" ")
    return text.rstrip("0") if "." in text else text.removesuffix(":00").removesuffix(" 00:00")


def period(first: datetime, last: datetime) -> str:
    start, end = moment(first), moment(last)
    if start == end:
        return start
    return f"{start} to {end[11:] if start[:11] == end[:11] else end}"


def shorten(text: str, most: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def group_name(label: str) -> str:
    return shorten(label) or "(blank)"


def listed(names: Sequence[str], most: int = 12, word: str = "and") -> str:
    *others, last = [*names[:most], f"{len(names) - most} more"] if names[most + 1 :] else names
    return f"{', '.join(others)} {word} {last}" if others else last


def cut_short(sentences: Sequence[str], most: int) -> list[str]:
    left = len(sentences) - most
    return [*sentences[:most], f"And {left:,} more."] if left > 1 else list(sentences)


@np.errstate(all="ignore")
def exact(values: Floats) -> list[str]:
    """Readings as their owner knows them, less the noise of binary fractions."""
    # Formatting is the slow part, and numbers in reasons repeat a lot.
    distinct, place = np.unique(values + 0.0, return_inverse=True)
    # What was stored in single precision has only seven true digits.
    single = (distinct.astype(np.float32) == distinct) & (distinct % 0.25 > 0)
    # Nor does anyone want all thirteen digits of an average.
    endless = ~np.isclose(distinct.round(6), distinct, 1e-13, 0) & (np.abs(distinct) < 1e6)
    formats = (",.7g" if short else ",.13g" for short in (single | endless).tolist())
    return list(np.array(list(map(format, distinct.tolist(), formats)), object)[place])


@np.errstate(all="ignore")
def rounded(values: Floats, beside: Floats | None = None, digits: int = 3) -> list[str]:
    """Estimates, with a few digits, and as many more as tell them from the readings `beside`."""
    size = np.abs(values)
    if beside is not None:
        apart = np.abs(values - beside)
        size = np.clip(size, np.minimum(apart * 1e-6, 1), apart)
    # Whole numbers keep all their digits, until they are too long to read.
    unit = 10 ** np.clip(digits - 1 - np.floor(np.log10(size)), np.where(size < 1e9, 0, -300), 30)
    return exact(np.where(size > 0, np.round(values * unit) / unit, values))


def sides(score: Floats, above: str = "above", below: str = "below") -> list[str]:
    return [above if up else below for up in (score > 0).tolist()]


def places(points: Floats) -> list[str]:
    return sentences("({}, {})", *(exact(axis.round(5)) for axis in points.T))


def sentences(template: str, *parts: Iterable[object]) -> list[str]:
    return list(starmap(template.format, zip(*parts, strict=True)))


def deviations(values: Floats, score: Floats, units: Iterable[str], usual: Floats) -> list[str]:
    """Such as "4,834 is 7.4 robust deviations below the usual 15,300"."""
    size = rounded(np.abs(score), digits=2)
    parts = exact(values), size, units, sides(score), rounded(usual, values)
    return sentences("{} is {} {} {} the usual {}.", *parts)
