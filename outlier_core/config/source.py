"""Where a dataset comes from and goes to, and how its time is written."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, model_validator

from ..model.fields import Location, Model, Names, Zone, listed, shorthand
from ..model.secrets import remember_password

Mark = Literal[".", ","]
Format = Literal["csv", "parquet", "excel", "json", "jsonl", "geojson", "gpx", "netcdf"]
_DATABASE_URL = r"(?i)(postgres(ql)?|mysql|mariadb|sqlite|duckdb|mssql|oracle)(\+\w+)?://"


def _one_character(delimiter: str) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter.lower(), delimiter)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise ValueError(f"'{delimiter}' is no delimiter. Give one character, or tab or space.")
    return delimiter


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is no encoding. Use a name like utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def _file_beside_config(url: str, info: ValidationInfo) -> str:
    remember_password(url)
    if match := re.fullmatch(r"((?:sqlite|duckdb)[+\w]*:///)(?!:memory:|file:)([^?]+)(.*)", url):
        folder = (info.context or {}).get("folder", Path.cwd())
        return f"{match[1]}{folder / Path(match[2]).expanduser()}{match[3]}"
    return url


Database = Annotated[str, AfterValidator(_file_beside_config)]


class Source(Model):
    """A file, glob, folder or URL, or a database query."""

    path: Location | None = None
    """A path, glob, folder or URL."""
    format: Format | None = None
    """Default: from the file's extension."""
    sheet: str | None = None
    """A workbook's sheet."""
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = None
    """Default: found from the file."""
    decimal: Mark | dict[str, Mark] | None = None
    """The decimal mark, or one a column. Default: found from the file."""
    quotes: bool | None = None
    """False: quotes are ordinary characters. True: a quoted cell may hold what looks like rows."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """A Python codec name, such as cp1252."""
    header_row: PositiveInt | None = None
    """The line that holds the column names, from 1."""
    skip_rows: Annotated[list[PositiveInt], listed(int | list[int])] = Field(default_factory=list)
    """Lines to leave out, from 1."""
    database: Database | None = None
    """A SQLAlchemy URL."""
    query: str | None = None
    """The SQL that selects the rows."""

    @model_validator(mode="after")
    def _file_or_query(self) -> Self:
        if re.match(_DATABASE_URL, self.path or "") or (self.database and not self.query):
            raise ValueError(
                "A database needs a query. Give --query, or in a config: "
                "{database: URL, query: SQL}."
            )
        if bool(self.path) == bool(self.database) or bool(self.database) != bool(self.query):
            raise ValueError("Give either a path, or a database and a query.")
        return self

    @property
    def file_decimal(self) -> str | None:
        return self.decimal if isinstance(self.decimal, str) else None


class Destination(Model):
    """A file or a database table, replaced whole by each run that passes."""

    path: Location | None = None
    """A path or URL. {date} becomes the day of the run."""
    format: Format | None = None
    """Default: from the extension."""
    database: Database | None = None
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
    """A strptime format, or a unit such as epoch_ms. Default: found from the whole column."""
    timezone: Zone | None = None
    """The zone of times that name none, and the zone whose days resampling uses."""


SourceKey = Annotated[Source, shorthand("path", str | Source)]
DestinationKey = Annotated[Destination, shorthand("path", str | Destination)]
TimeKey = Annotated[Time, shorthand("columns", str | list[str] | Time)]
