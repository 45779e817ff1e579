"""One dataset: its source, the roles of its columns, and what to do with its outliers."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..checks import AnyCheck, Auto
from ..model.errors import choices
from ..model.fields import Duration, Location, Model, Names, Positive, listed, shorthand
from ..model.terms import Action, Cause
from ..model.value_flags import FlagStyle
from .checks import FailIf, SchemaKey
from .report import Report
from .resample import Resample
from .rules import Rule
from .schedule import Schedule
from .source import DestinationKey, SourceKey, TimeKey


class Geo(Model):
    """The two columns of a point, in degrees."""

    lon: str
    lat: str

    @property
    def columns(self) -> tuple[str, str]:
        return self.lon, self.lat


def _moment(value: Any, day_offset: timedelta) -> Any:
    if isinstance(value, datetime) or value is None:
        return value
    text = str(value).strip()
    try:
        if isinstance(value, date) or len(text) <= len("2014-12-25"):
            return datetime.combine(date.fromisoformat(text), datetime.min.time()) + day_offset
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"'{text}' is not a time. Write it like 2014-12-25 06:30.") from None


_END_OF_DAY = timedelta(days=1, microseconds=-1)


class Accept(Model):
    """A real event: its values are reported as accepted and never changed."""

    start: Annotated[datetime | None, BeforeValidator(lambda v: _moment(v, timedelta(0)))] = Field(
        None, alias="from"
    )
    """The first moment."""
    to: Annotated[datetime | None, BeforeValidator(lambda v: _moment(v, _END_OF_DAY))] = None
    """The last moment. A bare date covers its whole day."""
    where: dict[str, Names] = Field(default_factory=dict)
    """Columns, each with the value or values that it must hold."""
    columns: Names | None = None
    """The columns in which it is real. Default: all."""
    note: str | None = None

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.start or self.to or self.where):
            raise ValueError("Say which rows to accept, with from, to or where.")
        if self.start and self.to and self.start.timestamp() > self.to.timestamp():
            raise ValueError("'from' is later than 'to'.")
        return self


class Clean(Model):
    """What becomes of a flagged value. A cause wins over a column, and a column over `action`."""

    action: Action = "flag"
    grades: Annotated[list[Literal["fault", "suspect"]], listed(str | list[str])] = Field(["fault"])
    """The grades that are cleaned. Any other finding is only marked."""
    max_gap: Duration | None = None
    """The longest span between good neighbours that `interpolate` bridges."""
    by_column: dict[str, Action] = Field(default_factory=dict)
    by_cause: dict[Cause, Action] = Field(default_factory=dict)


def _vote(value: Any) -> Any:
    words = ("any", "majority", "all")
    if value in words or re.fullmatch(r"[1-9]\d*", str(value)):
        return value
    raise ValueError(f"'{value}' is not a vote. {choices(value, [*words, 'a number from 1'])}")


def _codes_by_column(value: Any) -> Any:
    return value if isinstance(value, dict) else {EVERY_COLUMN: value}


def _named_detectors(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    return [{"method": item} if isinstance(item, str) else item for item in items]


EVERY_COLUMN = "*"
_Codes = float | str | list[float | str]


class Dataset(Model):
    """A table to check. The Python calls take the same keys, without `source`."""

    source: SourceKey | None = None
    """A path, glob or URL, or a mapping with reading options or a database query."""
    missing: Annotated[
        dict[str, Names],
        BeforeValidator(_codes_by_column, json_schema_input_type=_Codes | dict[str, _Codes]),
    ] = Field(default_factory=dict)
    """Codes for "no reading", written out as missing: one list, or one list a column."""
    time: TimeKey | None = None
    """The column that holds the time, or a mapping with columns, format and timezone."""
    group_by: Names = Field(default_factory=list)
    """Columns whose values split the rows into groups, each judged on its own."""
    key: Names = Field(default_factory=list)
    """Columns that name a row across runs. Default: group and time, else the row's content."""
    geo: Annotated[list[Geo], listed(Geo | list[Geo])] = Field(default_factory=list)
    """A pair of coordinate columns, or a list of pairs."""
    columns: Names | None = None
    """The numbers to check. Default: the measured ones, not ids, keys or flags."""
    exclude: Names = Field(default_factory=list)
    """Columns to leave unchecked."""
    circular: dict[str, Positive] = Field(default_factory=dict)
    """Angles, each with its full turn, such as 360."""
    resample: Resample | None = None
    detectors: Annotated[
        list[AnyCheck],
        BeforeValidator(_named_detectors, json_schema_input_type=list[AnyCheck | str]),
    ] = Field(default=[Auto()])
    """Default: auto."""
    rules: Annotated[list[Rule], listed(Rule | list[Rule])] = Field(default_factory=list)
    vote: Annotated[Literal["any", "majority", "all"] | PositiveInt, BeforeValidator(_vote)] = "any"
    """How many statistical detectors must agree. Rules count whatever the vote."""
    reference: SourceKey | None = None
    """A trusted source that detectors learn from."""
    check_last: Duration | None = None
    """For a table that grows: the length of the calendar periods that are judged one by one."""
    incremental: bool = False
    """Read and write only the periods that may have changed."""
    look_back: Duration | None = None
    """How late rows may arrive. Default: three periods."""
    accept: Annotated[list[Accept], listed(Accept | list[Accept])] = Field(default_factory=list)
    reviews: Location | None = None
    """A CSV file of verdicts on findings and spans. It need not exist yet."""
    clean: Annotated[Clean, shorthand("action", Action | Clean)] = Field(default_factory=Clean)
    flag_column: Annotated[str, Field(min_length=1)] = "is_outlier"
    """The name of the added column that marks outlier rows."""
    value_flags: FlagStyle | None = None
    """Adds a column <column>_flag for each checked one: in words, or as QARTOD's numbers."""
    output_schema: SchemaKey | None = Field(None, alias="schema")
    """Rules for the cleaned columns, or the path of a pandera YAML schema, or module:Model."""
    fail_if: FailIf = Field(default_factory=FailIf)
    destination: DestinationKey | None = None
    """Default: cleaned.<ext> in the dataset's output folder."""
    overwrite: bool = False
    """Allow replacing a destination that this product did not write."""
    schedule: Schedule | None = None
    timeout: Duration = timedelta(hours=6)
    """A run that takes longer is stopped and alerted."""
    keep_runs: PositiveInt | None = None
    """How many run folders to keep. Default: all."""
    report: Report = Field(default_factory=Report)

    @field_validator("resample", "check_last", "accept", "fail_if", "clean")
    @classmethod
    def _time_is_named(cls, value: Any, info: ValidationInfo) -> Any:
        match info.field_name:
            case "accept":
                needs_time = any(rule.start or rule.to for rule in value)
            case "fail_if":
                needs_time = value.older_than
            case "clean":
                needs_time = value.max_gap
            case _:
                needs_time = value
        if needs_time and info.data.get("time", "wrong, and reported") is None:
            raise ValueError("This needs the rows' time. Name its column under 'time'.")
        return value

    @field_validator("incremental", "look_back")
    @classmethod
    def _has_periods(cls, value: Any, info: ValidationInfo) -> Any:
        if value and info.data.get("check_last", "wrong, and reported") is None:
            raise ValueError("This needs periods. Give their length under 'check_last'.")
        return value

    @field_validator("rules")
    @classmethod
    def _rules_differ(cls, rules: list[Rule]) -> list[Rule]:
        titles = [rule.title for rule in rules]
        for title in (it for it in titles if titles.count(it) > 1):
            raise ValueError(f"Two rules are called '{title}'. Give each a name of its own.")
        return rules

    def missing_codes(self, column: str) -> list[str]:
        return self.missing.get(EVERY_COLUMN, []) + self.missing.get(column, [])

    @property
    def coordinates(self) -> list[str]:
        return [name for pair in self.geo for name in pair.columns]

    @property
    def numbers(self) -> list[str]:
        """Every column that is checked: the measured ones, then the coordinates."""
        return [*(self.columns or []), *self.coordinates]

    @property
    def detector_names(self) -> list[str]:
        """What findings call each detector: its method, numbered from its second use."""
        methods = [detector.method for detector in self.detectors]
        uses = [methods[: at + 1].count(method) for at, method in enumerate(methods)]
        return [f"{m}_{use}" if use > 1 else m for m, use in zip(methods, uses, strict=True)]
