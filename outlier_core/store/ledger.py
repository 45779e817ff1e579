"""What earlier runs settled about a growing table's periods, and what those taught."""

import io
import json
from contextlib import suppress

import pandas as pd
import pyarrow as pa
from pydantic import Field

from ..model.summary import Period, Record
from .runs import RunStore, write_atomically

_LEDGER, _MEASURES = "periods", ".measures.arrow"
_PERIODS_KEPT = 2000


class Entry(Record):
    digest: str
    """Of the period's rows."""
    rows: int
    period: Period | None = None
    """None if it was too old to judge."""
    faults: list[str] = Field(default_factory=list)
    accepted: list[str] = Field(default_factory=list)
    """What is wrong with it, and what of that a person has accepted."""
    spoiled: list[str] = Field(default_factory=list)
    """The columns that later periods must not learn from while that stands."""

    @property
    def status(self) -> str:
        return self.period.status if self.period else "passed"

    @property
    def is_settled(self) -> bool:
        return self.status in ("passed", "accepted")


class Ledger(Record):
    calendar: str = ""
    """Periods of another length or zone have other numbers."""
    first: int = 0
    """The oldest period that the source had."""
    entries: dict[int, Entry] = Field(default_factory=dict)
    lags: list[int] = Field(default_factory=list)
    """By how many periods the newest row was behind the clock, in the latest runs."""


def read_ledger(store: RunStore) -> Ledger:
    return Ledger.model_validate(store.marker(_LEDGER))


def write_ledger(store: RunStore, ledger: Ledger) -> None:
    store.set_marker(_LEDGER, ledger.model_dump(mode="json", exclude_defaults=True))


def read_measures(store: RunStore) -> pd.DataFrame | None:
    with suppress(OSError, pa.ArrowException):
        table = pa.ipc.open_file((store.folder / _MEASURES).read_bytes()).read_all()
        keys = pd.MultiIndex.from_tuples(map(tuple, json.loads(table.schema.metadata[b"keys"])))
        values = table["measures"].combine_chunks().flatten().to_numpy().reshape(-1, len(keys))
        return pd.DataFrame(values, table["period"].to_numpy(), keys)
    return None


def write_measures(store: RunStore, measures: pd.DataFrame) -> None:
    measures = measures.iloc[-_PERIODS_KEPT:].dropna(axis=1, how="all")
    if measures.empty:
        return
    lines = pa.FixedSizeListArray.from_arrays(measures.to_numpy().ravel(), measures.shape[1])
    keys = {"keys": json.dumps(list(measures.columns))}
    table = pa.table({"period": measures.index.to_numpy(), "measures": lines}, metadata=keys)
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(content := io.BytesIO(), table.schema, options=options) as file:
        file.write_table(table)
    write_atomically(store.folder / _MEASURES, content.getvalue())
