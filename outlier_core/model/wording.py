"""Numbers, times and names as pages and figures spell them."""

import math
from datetime import datetime

NOTHING = "–"
_CAUSES = {
    "extreme": "extreme {noun}{s}",
    "spike": "spike{s}",
    "invalid": "invalid {noun}{s}",
    "sentinel": "code{s} for “no reading”",
    "unit_slip": "slip{s} of unit",
    "stuck": "stuck {noun}{s}",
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
    return f"{count:,} {words.format(noun=noun, s='' if count == 1 else 's')}"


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
