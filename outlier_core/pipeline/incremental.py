"""Opens only those periods of a source that may have changed, after some older rows to consult."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..config.dataset import Dataset
from ..config.source import Source, Time
from ..io.cells import as_text, is_moment, is_text, matches
from ..io.joined import conform
from ..io.snapshot import Snapshot, TableSnapshot
from ..io.sources import open_source
from ..io.targets.base import Target
from ..io.times import parse_times
from ..model.arrays import NO_TIME, Mask
from ..store.ledger import read_ledger
from ..store.reviews import read_reviews, reviews_path
from ..store.sequel import Sequel, read_sequel
from .destination import own_signature, relative_location, safe_target
from .stage import Run

_LEAVE_ROWS_ALONE = {"schedule", "timeout", "keep_runs", "report", "fail_if", "overwrite"}
_ISO_TIME = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.]*(Z|[-+]\d\d:\d\d)?)?$"


@dataclass(frozen=True)
class Increment:
    snapshot: Snapshot
    sequel: Sequel
    rows_read: int


def open_increment(run: Run, spool: Path) -> Increment | str:
    """Or why this run must read everything."""
    dataset, sequel = run.dataset, read_sequel(run.store)
    assert dataset.source and dataset.time
    if run.dry_run:
        return "it is a dry run"
    if sequel is None or not read_ledger(run.store).entries:
        return "one was asked for, or no earlier run has left a place to go on from"
    source = open_source(dataset.source, spool, sequel.window)
    target, signature = safe_target(run, source)
    if sequel.settings != settings_of(run, target):
        return "the config, the reviews or the destination's name has changed"
    if not (signature or own_signature(target, run.store)):
        return "the destination is not as the last run left it"
    read = source.to_table()
    if (context := _conformed(sequel.context, read)) is None:
        return "the source's columns have changed"
    read = read.cast(context.schema)
    fresh = read.filter(_is_fresh(read, source, _time_of(dataset, sequel), sequel))
    snapshot = TableSnapshot(pa.concat_tables([context, fresh]), source.dialect)
    for fact in ("fingerprint", "notes", "warnings", "files", "mode"):
        setattr(snapshot, fact, getattr(source, fact))
    return Increment(snapshot, sequel, len(read))


def obstacle(dataset: Dataset, snapshot: Snapshot, target: Target) -> str | None:
    """Why no run of this dataset can be incremental."""
    assert dataset.time
    name, *others = dataset.time.columns
    cells = snapshot.head(2000, [name])[name].drop_null()
    if dataset.resample:
        return "it resamples"
    if snapshot.dialect.format != "parquet":
        return "only a query or Parquet can be read in part"
    if target.dialect and target.dialect.format != "parquet":
        return "only a table or Parquet can be replaced in part"
    if others or not (
        is_moment(cells.type) or (is_text(cells.type) and matches(as_text(cells), _ISO_TIME).all())
    ):
        return "its time is not one column of timestamps, dates or ISO text"
    return None


def settings_of(run: Run, target: Target) -> str:
    keys = run.dataset.model_dump(exclude=_LEAVE_ROWS_ALONE | {"destination"})
    reviews = read_reviews(reviews_path(run.config, run.name))
    place = relative_location(target, run.store.folder)
    text = repr((keys, reviews, place)).replace(str(Path(run.config.path or "").parent), "")
    return hashlib.sha256(text.encode()).hexdigest()


def earlier_rows(
    target: Target, dataset: Dataset, sequel: Sequel, layout: pa.Schema, spool: Path
) -> Iterator[pa.RecordBatch]:
    """What a Parquet destination holds before the window, to be written again as it is."""
    published = open_source(Source(path=target.location, format="parquet"), spool)
    for batch in published.batches():
        is_fresh = _is_fresh(pa.table(batch), published, _time_of(dataset, sequel), sequel)
        yield conform(batch.filter(~is_fresh), layout)


def _time_of(dataset: Dataset, sequel: Sequel) -> Time:
    assert dataset.time
    return dataset.time.model_copy(update={"columns": [sequel.window.column]})


def _is_fresh(cells: pa.Table, source: Snapshot, time: Time, sequel: Sequel) -> Mask:
    utc = parse_times(cells.select(time.columns), time, source.dialect)[0].utc
    return np.asarray((utc >= sequel.moment) | (utc == NO_TIME))


def _conformed(context: pa.Table, read: pa.Table) -> pa.Table | None:
    """None unless both have the same columns. One that is empty in either may lack its type."""
    if context.schema.names != read.schema.names:
        return None
    fields = []
    for old, new in zip(context.schema, read.schema, strict=True):
        if old.type != new.type and read[new.name].null_count < len(read):
            return None
        fields.append(old.with_nullable(old.nullable or new.nullable))
    return context.cast(pa.schema(fields, read.schema.metadata))
