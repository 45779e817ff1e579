"""What a run must satisfy to publish: the `schema:` and `fail_if:` keys."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    Tag,
    ValidationInfo,
)

from ..model.fields import Duration, Model, Names, Share


def _number_or_time(value: Any) -> Any:
    if isinstance(value, datetime):
        return value
    for parse in (float, datetime.fromisoformat):
        try:
            return parse(str(value))
        except ValueError:
            continue
    raise ValueError(f"'{value}' is neither a number nor a time like 2024-03-01.")


def _valid_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a regular expression: {error}.") from None
    return pattern


_TYPE_SPELLINGS = {
    "integer": "int",
    "int64": "int",
    "number": "float",
    "float64": "float",
    "string": "str",
    "text": "str",
    "boolean": "bool",
    "date": "datetime",
    "timestamp": "datetime",
}
Bound = Annotated[float | datetime, BeforeValidator(_number_or_time)]
ColumnType = Annotated[
    Literal["int", "float", "str", "bool", "datetime"],
    BeforeValidator(lambda name: _TYPE_SPELLINGS.get(str(name), name), json_schema_input_type=str),
]


class ColumnRules(Model):
    """What every cleaned value of a column must satisfy."""

    type: ColumnType | None = None
    """int, float, str, bool or datetime."""
    min: Bound | None = None
    max: Bound | None = None
    nullable: bool = True
    """Whether values may be missing."""
    allowed: Names | None = Field(None, alias="in")
    """The only values allowed."""
    unique: bool = False
    matches: Annotated[str, AfterValidator(_valid_pattern)] | None = None
    """A regular expression for the whole value."""


class PanderaSchema(Model):
    """A schema kept outside the config."""

    name: str
    folder: Path

    @property
    def is_model(self) -> bool:
        return bool(re.fullmatch(r"[\w.]+:\w+", self.name))


def _outside_schema(name: Any, info: ValidationInfo) -> Any:
    if isinstance(name, str | Path):
        return {"name": str(name), "folder": (info.context or {}).get("folder", Path.cwd())}
    return name


SchemaKey = Annotated[
    Annotated[dict[str, ColumnRules], Tag("<rules>")]
    | Annotated[
        PanderaSchema, BeforeValidator(_outside_schema, json_schema_input_type=str), Tag("<name>")
    ],
    Discriminator(lambda v: "<name>" if isinstance(v, str | Path | PanderaSchema) else "<rules>"),
]


class FailIf(Model):
    """Gates. A run that trips one writes its report and publishes nothing."""

    outlier_share: Share | None = None
    """The largest share of rows that may be outliers."""
    changed_share: Share | None = None
    """The largest share of rows that cleaning may change or drop. Default: 10%, or 10 rows."""
    missing_share: Share | None = None
    """The largest share of any checked column that may be missing."""
    untested_share: Share | None = None
    """The largest share of values that a detector may leave untested."""
    rows_below: NonNegativeInt | None = None
    """The fewest rows allowed."""
    older_than: Duration | None = None
    """The greatest age of the newest row."""
    drift: bool = False
    """Fail when the data differs from earlier passing runs."""
