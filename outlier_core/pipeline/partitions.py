"""Splits a dataset into partitions of whole groups, and merges what was found in each."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import add, or_
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from attrs import evolve, frozen

from ..config.dataset import Dataset
from ..config.source import Source
from ..io.sources import open_source
from ..model.arrays import distinct
from ..model.finding import Findings
from ..model.patch import Patch
from ..model.summary import PickedModel, Untested
from ..report.profile.table import merge_profiles
from ..stages import load as loading
from ..stages import prepare
from ..stages.bad_times import believable_days, without_bad_times
from ..stages.context import needs_context, sample_groups
from ..stages.load import group_sizes
from ..stages.timeline import Remark, Span
from .examine import Examined, clean, detect, load, profile, resample
from .opening import Opened
from .stage import Result, stage
from .survey import Survey, period_numbers, survey_of


def can_split(dataset: Dataset) -> bool:
    """Only from Parquet can many workers each read a few columns cheaply."""
    source = dataset.source
    if not (dataset.group_by and source and source.path) or dataset.incremental:
        return False
    named = source.format == "parquet" or source.path.rstrip("/").lower().endswith(".parquet")
    return named or any(Path(source.path).rglob("*.parquet"))


@frozen(repr=False)
class Partition(Result):
    opened: Opened
    number: int
    groups: pa.Table
    span: Span | None
    survey: Survey


@stage
def split(opened: Opened, part_count: Callable[[int, int], int]) -> list[Partition]:
    """`part_count` says into how many parts a table of so many rows and columns should go."""
    dataset = opened.plan.source
    keys, sizes = group_sizes(opened.snapshot, dataset)
    count = part_count(int(sizes.sum()), len(dataset.numbers))
    # Neighbouring groups stay together, so that resampled parts follow each other in order.
    cuts = distinct(np.searchsorted(sizes.cumsum(), np.linspace(0, sizes.sum(), count + 1)[1:-1]))
    parts = [keys.take(part) for part in np.split(np.arange(len(keys)), cuts) if len(part)] or [
        keys
    ]
    span = timeline = periods = None
    if dataset.time:
        times = dataset.model_copy(update={"columns": [], "geo": [], "missing": {}})
        read = partial(loading.load, opened.snapshot, times)
        usual = believable_days(map(read, parts), dataset)
        tables = (without_bad_times(read(part), dataset, usual)[0] for part in parts)
        span = reduce(or_, (Span.of(table, usual) for table in tables))
        if dataset.check_last:
            ungrouped = loading.load(opened.snapshot, times.model_copy(update={"group_by": []}))
            timeline, _ = without_bad_times(ungrouped, dataset, usual)
            periods = period_numbers(timeline, opened)
    if needs_context(opened.plan.checked):
        sample = prepare.loaded(opened.snapshot, opened.plan, keys.take(sample_groups(sizes)), span)
        sample = prepare.resampled(sample, opened.plan) if opened.plan.resamples_first else sample
        opened = evolve(opened, sample=sample.table)
    whole = survey_of(opened, timeline, periods)
    return [Partition(opened.run, opened, at, part, span, whole) for at, part in enumerate(parts)]


@stage
def examine(partition: Partition) -> Examined:
    """Loads, resamples, checks and cleans one partition."""
    loaded = load(partition.opened, partition.groups, partition.span, partition.survey)
    result = profile(clean(detect(resample(loaded))))
    if result.resampled:
        from pyarrow import parquet

        (folder := partition.run.spool / "resampled").mkdir(exist_ok=True)
        table = result.resampled.to_table()
        parquet.write_table(table, folder / f"{partition.number:06}.parquet")
    return evolve(result, resampled=None)


@stage
def merge(opened: Opened, parts: list[Examined]) -> Examined:
    """What was found in all partitions, as if there had been one."""
    if opened.plan.source.resample:
        starts = np.cumsum([0, *(part.output_rows for part in parts[:-1])])
        parts = list(map(_shifted, parts, starts))
    spool, resampled = opened.run.spool, None
    if opened.plan.source.resample:
        resampled = open_source(Source(path=str(spool / "resampled")), spool)
    return evolve(_merged(parts), resampled=resampled)


def _shifted(part: Examined, start: int) -> Examined:
    part = evolve(part, flags=part.flags.renumbered(lambda rows: rows + start))
    if not part.opened.plan.resamples_first:
        return part
    findings, outvoted = (
        replace(found, row=found.row + start * found.in_table)
        for found in (part.findings, part.outvoted)
    )
    patch = part.patch.renumbered(lambda rows: rows + start)
    return evolve(part, findings=findings, outvoted=outvoted, patch=patch)


def _merged(parts: list[Examined]) -> Examined:
    untested, models = Counter[tuple[str, str, str]](), Counter[tuple[str, str, str]]()
    coded: dict[str, np.ndarray] = {}
    remarks: dict[str, Remark] = {}
    for part in parts:
        untested.update({(u.detector, u.subject, u.reason): u.values for u in part.untested})
        models.update({(m.detector, m.subject, m.model): m.groups for m in part.models})
        for name, rows in part.coded_missing.items():
            coded[name] = distinct(coded.get(name, rows), rows)
        for remark in part.remarks:
            known = remarks.get(remark.subject, replace(remark, count=0))
            first = min(filter(None, (known.first, remark.first)), default=None)
            remarks[remark.subject] = replace(known, count=known.count + remark.count, first=first)
    return evolve(
        parts[0],
        rows_read=sum(part.rows_read for part in parts),
        output_rows=sum(part.output_rows for part in parts),
        estimates=sum(part.estimates for part in parts),
        flags=Patch.joined([part.flags for part in parts]),
        newest=max((part.newest for part in parts if part.newest), default=None),
        findings=Findings.joined(part.findings for part in parts).by_row(),
        outvoted=Findings.joined(part.outvoted for part in parts).by_row(),
        patch=Patch.joined([part.patch for part in parts]),
        coded_missing=coded,
        codes=[codes for part in parts for codes in part.codes],
        profile=merge_profiles([part.profile for part in parts]),
        whole=reduce(add, (part.whole for part in parts)),
        tallies={it: reduce(add, (part.tallies[it] for part in parts)) for it in parts[0].tallies},
        cells=pd.concat([part.cells for part in parts]),
        untested=[
            Untested(detector=detector, subject=subject, reason=reason, values=values)
            for (detector, subject, reason), values in untested.items()
        ],
        models=[
            PickedModel(detector=detector, subject=subject, model=model, groups=groups)
            for (detector, subject, model), groups in models.items()
        ],
        remarks=list(remarks.values()),
    )
