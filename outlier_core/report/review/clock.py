"""Times as the app's pages spell them: on the data's own clock, with no offset."""

import re

import numpy as np

from ...model.arrays import NO_TIME, Ints
from ...model.errors import ConfigError
from ...model.wording import moment, shorten

_PREFIX = re.compile(r"\d{4}(-\d\d(-\d\d([ T]\d\d(:\d\d(:\d\d(\.\d{1,6})?)?)?)?)?)?")


def read_clock(text: str, *, is_end: bool = False) -> int:
    """The first or last microsecond of what the text names, such as a month."""
    try:
        if not _PREFIX.fullmatch(text := text.strip()):
            raise ValueError
        start = np.datetime64(text)
    except ValueError:
        raise ConfigError(
            f"'{shorten(text)}' is not a time. Write it like 2024-05, 2024-05-03 or "
            "2024-05-03 06:30."
        ) from None
    return int((start + int(is_end)).astype("datetime64[us]").astype(np.int64)) - is_end


def spell_clocks(clocks: Ints) -> list[str]:
    return list(np.datetime_as_string(clocks.view("datetime64[us]")).tolist())


def clock_label(clock: int) -> str:
    return "" if clock == NO_TIME else moment(np.datetime64(int(clock), "us").item())
