"""The base of every config model, and the field types that they share."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    WithJsonSchema,
)

from .errors import choices
from .secrets import remember_password


class Model(BaseModel):
    """Refuses unknown keys. A field's docstring is its help in editors.

    YAML scalars arrive as text, so the field's type alone decides what `no` or `1e3` means.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


def shorthand(key: str, accepts: Any) -> BeforeValidator:
    """Lets a bare value stand for a mapping with only `key`."""

    def expand(value: Any) -> Any:
        return value if value is None or isinstance(value, dict | BaseModel) else {key: value}

    return BeforeValidator(expand, json_schema_input_type=accepts)


def listed(accepts: Any) -> BeforeValidator:
    """Lets one item stand for a list of one."""

    def wrap(value: Any) -> Any:
        return value if value is None or isinstance(value, list | tuple) else [value]

    return BeforeValidator(wrap, json_schema_input_type=accepts)


_UNITS = {
    timedelta(weeks=1): ("w", "week"),
    timedelta(days=1): ("d", "day"),
    timedelta(hours=1): ("h", "hr", "hour"),
    timedelta(minutes=1): ("min", "t", "minute"),
    timedelta(seconds=1): ("s", "sec", "second"),
    timedelta(milliseconds=1): ("ms", "l", "millisecond"),
}


def parse_duration(value: Any) -> timedelta:
    """A positive span of time, such as `90s`, `15min`, `2h`, `1D` or `3 weeks`."""
    if isinstance(value, timedelta) and value > timedelta(0):
        return value
    if match := re.fullmatch(r"(\d{1,7}(?:\.\d+)?)?\s*([a-z]+)", str(value).strip().lower()):
        count, word = float(match[1] or 1), match[2]
        for unit, names in _UNITS.items():
            if count and (word in names or (len(word) > 2 and word.removesuffix("s") in names)):
                return count * unit
    raise ValueError(f"'{value}' is not a duration. Write it like 90s, 15min, 2h, 1D or 2W.")


def spell_duration(span: timedelta) -> str:
    """The shortest spelling that `parse_duration` reads back."""
    for unit, (name, *_) in _UNITS.items():
        if not span % unit:
            return f"{span // unit}{name.upper() if name in ('w', 'd') else name}"
    return f"{span.total_seconds():f}s"


def is_url(location: str) -> bool:
    return "://" in location


def _from_path(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _beside_config(location: str, info: ValidationInfo) -> str:
    if is_url(location):
        remember_password(location)
        return location
    folder = (info.context or {}).get("folder", Path.cwd())
    return str(folder / Path(location).expanduser())


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = choices(name, sorted(available_timezones())).partition("Allowed")[0]
        raise ValueError(
            f"'{name}' is not a time zone. {hint}Use a name like Europe/Berlin."
        ) from None
    return name


Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(spell_duration, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["15min", "2h", "1D"]}),
]
Location = Annotated[
    str, Field(min_length=1), BeforeValidator(_from_path), AfterValidator(_beside_config)
]
"""A URL, or a path made absolute from the config's folder."""
Names = Annotated[list[str], listed(str | list[str])]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Zone = Annotated[str, AfterValidator(_known_zone)]
