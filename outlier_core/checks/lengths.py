"""Config values that are either a number of rows or a span of time."""

from datetime import timedelta
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from ..model.errors import ConfigError
from ..model.fields import parse_duration, spell_duration
from ..stats.readings import Readings


def _parse(value: Any) -> int | timedelta:
    if not str(value).strip().lstrip("-").isdigit():
        return parse_duration(value)
    if not 2 <= int(value) <= 10**9:
        raise ValueError(
            f"{value} is no usable number of rows. Give 2 or more, or a duration like 2h."
        )
    return int(value)


def _spell(length: int | timedelta) -> int | str:
    return length if isinstance(length, int) else spell_duration(length)


RowsOrDuration = Annotated[
    int | timedelta,
    PlainValidator(_parse, json_schema_input_type=int | str),
    PlainSerializer(_spell),
]


def check_time(readings: Readings, key: str, *lengths: int | timedelta) -> None:
    if readings.time is None and any(isinstance(length, timedelta) for length in lengths):
        raise ConfigError(
            f"A duration in {key} needs the rows' time. Name its column under 'time'."
        )
