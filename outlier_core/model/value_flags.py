"""A flag for each value of the output."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from .patch import Patch

FlagStyle = Literal["words", "qartod"]


class Flag(IntEnum):
    """Numbered as in QARTOD, and 8 as in OceanSITES."""

    good = 1
    untested = 2
    suspect = 3
    fault = 4
    estimated = 8
    missing = 9


@dataclass(frozen=True)
class ValueFlags:
    style: FlagStyle
    others: Patch
    """Its edits are, for each flagged column, the flags that are not `good`."""


def flag_name(column: str) -> str:
    return f"{column}_flag"
