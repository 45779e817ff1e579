"""What every destination can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Literal

import pyarrow as pa

from ...model.window import Window
from ..snapshot import Dialect

Typing = Literal["text", "cells", "columns"]
"""What has a type in a destination: nothing, each cell, or each column."""


class Target(ABC):
    """A destination on one day. Can be pickled to a worker."""

    location: str
    """Its path, or its URL or table without secrets."""
    dialect: Dialect | None = None
    """How its files are written. None for a table."""
    replaces: Window | None = None
    """Where only some rows of a table are to be replaced."""
    signs: Window | None = None
    """The rows of a table that the next run will replace. Its signature covers only those."""

    @property
    def typing(self) -> Typing:
        kind = self.dialect and self.dialect.format
        return "text" if kind == "csv" else "columns" if kind in ("parquet", "netcdf") else "cells"

    @abstractmethod
    def check(self) -> None:
        """Raises if replacing it could destroy something else, even with `overwrite`."""

    @abstractmethod
    def signature(self) -> str | None:
        """Its size, a colon and a checksum of its content. None if it is absent."""

    def has_signature(self, recorded: str | None) -> bool:
        """Of a recorded one, only the size may be known."""
        signature = self.signature()
        return recorded in (signature, signature and signature.partition(":")[0])

    @abstractmethod
    def stage(
        self, batches: Iterable[pa.RecordBatch], run_id: str, part: int | None = None
    ) -> None:
        """Writes out of sight. `part` numbers one file of a folder, and may be written again."""

    @abstractmethod
    def commit(self, run_id: str, record: Callable[[str], None]) -> None:
        """Replaces the destination with what was staged, in one durable step.

        Before that step it calls `record` with the coming signature, or at least its size.
        """

    @abstractmethod
    def discard(self, run_id: str) -> None:
        """Removes what was staged."""

    @abstractmethod
    def tidy(self) -> None:
        """Removes what stopped runs staged, on any day. No other run may be under way."""
