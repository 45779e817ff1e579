"""The `report:` key: which figures to draw, and how."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveInt

from ..model.errors import choices
from ..model.fields import Model, Names, Positive, listed

FigureKind = Literal[
    "series",
    "cleaning",
    "map",
    "scores",
    "score_histogram",
    "histogram",
    "box",
    "boxen",
    "violin",
    "lag",
]
DepthRule = Literal["tukey", "proportion", "trustworthy", "full"]


def _depth(value: Any) -> Any:
    if value in get_args(DepthRule) or re.fullmatch(r"[1-9]\d?", str(value)):
        return value
    allowed = [*get_args(DepthRule), "a number from 1 to 99"]
    raise ValueError(f"'{value}' is not a depth. {choices(value, allowed)}")


Depth = Annotated[DepthRule | PositiveInt, BeforeValidator(_depth)]
_SIDE_BY_SIDE = Field(min_length=1, max_length=6)


class Report(Model):
    """Which figures to draw, and their options."""

    figures: Annotated[list[FigureKind], listed(FigureKind | list[FigureKind])] | None = None
    """The figures to draw. Default: all that apply."""
    columns: Names | None = None
    """The columns that get figures. Default: those with the most outliers."""
    max_columns: Annotated[int, Field(ge=1, le=50)] = 4
    """How many columns get figures, unless `columns` names them."""
    whiskers: Annotated[list[Positive], _SIDE_BY_SIDE, listed(Positive | list[Positive])] | None = (
        None
    )
    """The box plot's whisker length in IQRs, or a list. Default: the k of `tukey`, else 1.5."""
    depth: Annotated[list[Depth], _SIDE_BY_SIDE, listed(Depth | list[Depth])] = Field(["tukey"])
    """The boxen plot's depth: tukey, proportion, trustworthy, full or a number, or a list."""
    bins: Annotated[int, Field(ge=2, le=200)] | None = None
    """About how many bars a histogram has. Default: from the number of values."""
    lag: PositiveInt = 1
    """How many rows apart the two values of a lag plot's point are."""

    def draws(self, kind: FigureKind) -> bool:
        return self.figures is None or kind in self.figures
