"""Numbers, times and names as pages and figures spell them."""

import math
from datetime import datetime

NOTHING = "–"
CAUSES = {
    "extreme": "far from the rest",
    "spike": "far from the readings around",
    "invalid": "invalid",
    "sentinel": "holding a code for no reading",
    "unit_slip": "in the wrong unit",
    "stuck": "stuck",
    "out_of_range": "out of range",
    "zero_zero": "at 0,0",
    "swapped": "with swapped coordinates",
    "sign_flip": "with a flipped sign",
    "isolated": "far from all others",
    "too_fast": "too far to reach in time",
    "out_of_bounds": "outside the allowed area",
}
"""Each completes "315 points ..."."""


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


def shorten(text: str, most: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def group_name(label: str) -> str:
    return shorten(label) or "(blank)"
