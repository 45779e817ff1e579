"""The `rules:` key: what the source's rows must keep."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..model.fields import Model, Names, Share
from ..model.wording import listed, shorten
from .source import SourceKey


class Members(Model):
    """A column of another source."""

    source: SourceKey
    column: str


class Rule(Model):
    """Give one of `expect`, `unique`, `in` and `filled`."""

    name: Annotated[str, Field(min_length=1)] | None = None
    expect: Annotated[str, Field(min_length=1)] | None = None
    """A SQL expression over the row's cells. Null passes."""
    unique: Annotated[Names, Field(min_length=1)] | None = None
    """Columns whose values together must not repeat."""
    column: str | None = None
    """The column for `in` and `filled`."""
    among: Members | None = Field(None, alias="in")
    filled: Share | None = None
    """The least share of rows that must have a value."""
    tolerate: Share = 0
    """The share of rows that may break the rule."""
    on_fail: Literal["fail", "warn", "reject"] = "fail"
    """`reject` moves the rows to the rejected file."""

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if sum(it is not None for it in (self.expect, self.unique, self.among, self.filled)) != 1:
            raise ValueError("Give exactly one of expect, unique, in and filled.")
        if (self.column is None) != bool(self.expect or self.unique):
            raise ValueError("'column' goes with in and filled, and only with those.")
        return self

    @property
    def title(self) -> str:
        if self.name or self.expect:
            return self.name or shorten(str(self.expect), 120)
        if self.unique:
            return f"unique {', '.join(self.unique)}"
        return f"{self.column} in {self.among.column}" if self.among else f"{self.column} filled"

    @property
    def requirement(self) -> str:
        if self.expect:
            return f"Rows must keep {shorten(self.expect, 300)}"
        if self.unique:
            return f"{listed(self.unique)} must not repeat"
        if self.among:
            return f"{self.column} must be a known {self.among.column}"
        return f"{self.column} must be filled"

    @property
    def allowed_share(self) -> float:
        return round(self.tolerate + 1 - (1 if self.filled is None else self.filled), 12)
