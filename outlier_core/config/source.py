"""Where a dataset comes from and goes to, and how its time is written."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from .fields import Location, Model, Names, Zone, listed, shorthand

Format = Literal["csv", "parquet", "excel", "json", "jsonl", "geojson"]


class Source(Model):
    """A file, glob, folder or URL, or a database query."""

    path: Location | None = None
    """A path, glob, folder or URL."""
    format: Format | None = None
    """Default: from the file's extension."""
    sheet: str | None = None
    """A workbook's sheet."""
    delimiter: str | None = None
    """Default: found from the file."""
    decimal: Literal[".", ","] | None = None
    """Default: found from the file."""
    encoding: str | None = None
    """A Python codec name, such as cp1252."""
    header_row: PositiveInt | None = None
    """The line that holds the column names, from 1."""
    skip_rows: Annotated[list[PositiveInt], listed(int | list[int])] = Field(default_factory=list)
    """Lines to leave out, from 1."""
    database: str | None = None
    """A SQLAlchemy URL."""
    query: str | None = None
    """The SQL that selects the rows."""

    @model_validator(mode="after")
    def _file_or_query(self) -> Self:
        if bool(self.path) == bool(self.database) or bool(self.database) != bool(self.query):
            raise ValueError("Give either a path, or a database and a query.")
        return self


class Destination(Model):
    """A file or a database table, replaced whole by each run that passes."""

    path: Location | None = None
    """A path or URL. {date} becomes the day of the run."""
    format: Format | None = None
    """Default: from the extension."""
    database: str | None = None
    """A SQLAlchemy URL."""
    table: str | None = None
    """The table's name, after its schema and a dot if it has one."""
    overwrite: bool = False
    """Allow replacing a file or table that this product did not write."""

    @model_validator(mode="after")
    def _file_or_table(self) -> Self:
        if bool(self.path) == bool(self.database) or bool(self.database) != bool(self.table):
            raise ValueError("Give either a path, or a database and a table.")
        return self


class Time(Model):
    """The column or columns that say when a row was recorded."""

    columns: Annotated[Names, Field(min_length=1)]
    """One column, or a date column and a time column."""
    format: str | None = None
    """A strptime format. Default: found from the whole column."""
    timezone: Zone | None = None
    """The zone of times that name none, and the zone whose days resampling uses."""


SourceKey = Annotated[Source, shorthand("path", str | Source)]
DestinationKey = Annotated[Destination, shorthand("path", str | Destination)]
TimeKey = Annotated[Time, shorthand("columns", str | list[str] | Time)]
