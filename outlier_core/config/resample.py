"""The `resample:` key."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, PositiveInt, model_validator

from ..model.errors import choices
from ..model.fields import Duration, Model, parse_duration

Aggregate = Literal["mean", "min", "max", "median", "sum", "count", "first", "last"]

_WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
_MONTHS = {"M": 1, "MONTH": 1, "Q": 3, "QUARTER": 3, "Y": 12, "A": 12, "YEAR": 12}


@dataclass(frozen=True)
class Step:
    """The width of a bin: `count` of a `unit`. Only `clock` units have a fixed length."""

    unit: Literal["clock", "day", "business_day", "week", "month"]
    count: int
    """Microseconds for `clock`."""
    labelled_by_end: bool = False
    """As in pandas, `W` and `ME` bins carry their last day and `MS` bins their first."""
    anchor: int = 0
    """The weekday that starts a week, or the number of months that bins align to."""

    @classmethod
    def parse(cls, every: str) -> Self:
        match = re.fullmatch(r"([1-9]\d{0,5})?\s*([A-Za-z-]+)", every.strip())
        count, word = (int(match[1] or 1), match[2]) if match else (1, "")
        name = word.upper()
        if name in ("D", "DAY", "DAYS"):
            return cls("day", count)
        if name == "B":
            return cls("business_day", count)
        if week := re.fullmatch(rf"W(?:EEKS?|-({'|'.join(_WEEKDAYS)}))?", name):
            return cls("week", count, True, (_WEEKDAYS.index(week[1] or "SUN") + 1) % 7)
        months = re.fullmatch(r"(MONTH|QUARTER|YEAR)S?|([MQYA])([ES]?)", name)
        if months and word not in ("m", "ms"):
            size = _MONTHS[months[1] or months[2]]
            return cls("month", count * size, months[3] != "S", size)
        try:
            return cls("clock", parse_duration(every) // timedelta(microseconds=1))
        except ValueError:
            raise ValueError(
                f"'{every}' is not a bin width. Write it like 15min, h, D, 3B, W, M, Q or Y."
            ) from None


def _valid_step(every: str) -> str:
    Step.parse(every)
    return every


def _known_aggregates(agg: Any) -> Any:
    # Checked here, as pydantic would report a wrong name once for each allowed shape.
    for names in agg.values() if isinstance(agg, dict) else [agg]:
        for name in names if isinstance(names, list | tuple) and names else [names]:
            if name not in get_args(Aggregate):
                raise ValueError(
                    f"'{name}' is not an aggregate. {choices(name, get_args(Aggregate))}"
                )
    return agg


Aggregates = Aggregate | list[Aggregate]


class Resample(Model):
    """Puts the readings on a regular grid of time."""

    every: Annotated[str, AfterValidator(_valid_step)]
    """The width of a bin: 15min, h, D, 3D, 3B, W, M, MS, Q, Y."""
    agg: (
        Annotated[Aggregates | dict[str, Aggregates], BeforeValidator(_known_aggregates)] | None
    ) = None
    """One aggregate, a list, or one a column. Default: mean, unless `fill` is set."""
    fill: Literal["ffill", "bfill", "interpolate"] | None = None
    """With `agg`, fills empty bins. Without, samples the readings onto the grid."""
    max_gap: Duration | None = None
    """The longest span between two readings that `fill` bridges."""
    min_count: PositiveInt = 1
    """A bin with fewer readings is missing."""
    origin: datetime | None = None
    """A moment at which a bin starts. Default: the start of the dataset's first day."""
    when: Literal["before_detection", "after_cleaning"] = "before_detection"

    @model_validator(mode="after")
    def _counts_need_bins(self) -> Self:
        if self.samples and self.min_count > 1:
            raise ValueError("min_count counts the readings in a bin, so it needs agg.")
        if self.max_gap and not self.fill:
            raise ValueError("max_gap limits what is filled in, so it needs fill.")
        return self

    @property
    def step(self) -> Step:
        return Step.parse(self.every)

    @property
    def samples(self) -> bool:
        """Whether readings are sampled onto the grid rather than aggregated."""
        return self.agg is None and self.fill is not None

    def outputs(self, column: str) -> dict[str, Aggregate]:
        """The resampled columns that come from this one, each with its aggregate."""
        agg = (self.agg.get(column) if isinstance(self.agg, dict) else self.agg) or "mean"
        names = [agg] if isinstance(agg, str) else agg
        if len(names) == 1:
            return {column: names[0]}
        return {f"{column}_{name}": name for name in names}
