"""Splits a dataset into partitions of whole groups, and merges what was found in each."""

from collections import Counter
from dataclasses import replace
from functools import partial, reduce
from operator import add, or_
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..config.source import Source
from ..io.sources import open_source
from ..model.arrays import distinct
from ..model.results import Patch, Remark
from ..model.summary import PickedModel, Untested
from ..report.profile.distribution import Distribution
from ..report.profile.table import merge_profiles
from ..stages.load import load, survey
from ..stages.timeline import Span
from .examine import Examined, examine
from .opening import Opened
from .runner import Runner


def can_split(dataset: Dataset) -> bool:
    """Only from Parquet can many workers each read a few columns cheaply."""
    source = dataset.source
    if not (dataset.group_by and source and source.path):
        return False
    named = source.format == "parquet" or source.path.rstrip("/").lower().endswith(".parquet")
    return named or any(Path(source.path).rglob("*.parquet"))


def examine_all(opened: Opened, runner: Runner, spool: Path) -> Examined:
    if not runner.splits:
        return examine(opened, runner)
    keys, sizes = runner.each("survey", _survey, [opened])[0]
    dataset, span = opened.plan.source, None
    count = runner.part_count(int(sizes.sum()), len(dataset.numbers))
    # Neighbouring groups stay together, so that resampled parts follow each other in order.
    cuts = distinct(np.searchsorted(sizes.cumsum(), np.linspace(0, sizes.sum(), count + 1)[1:-1]))
    parts = [keys.take(part) for part in np.split(np.arange(len(keys)), cuts) if len(part)] or [
        keys
    ]
    if dataset.resample or dataset.check_last:
        span = reduce(or_, runner.each("span", partial(_span, opened), parts))
    folder = spool / "resampled"
    folder.mkdir()
    work = partial(_examine_part, opened, span, folder)
    results = runner.each("examine", work, list(enumerate(parts)))
    if opened.plan.resamples_first:
        starts = np.cumsum([0, *(result.whole.rows for result in results[:-1])])
        results = [_shifted(result, start) for result, start in zip(results, starts, strict=True)]
    resampled = open_source(Source(path=str(folder)), spool) if dataset.resample else None
    return replace(_merged(results), resampled=resampled)


def _survey(opened: Opened, runner: Runner) -> tuple[pa.Table, np.ndarray]:
    return survey(opened.snapshot, opened.plan.source)


def _span(opened: Opened, groups: pa.Table, runner: Runner) -> Span:
    times_only = opened.plan.source.model_copy(update={"columns": [], "geo": [], "missing": {}})
    return Span.of(load(opened.snapshot, times_only, groups))


def _examine_part(
    opened: Opened, span: Span | None, folder: Path, part: tuple[int, pa.Table], runner: Runner
) -> Examined:
    number, groups = part
    result = examine(opened, runner, groups, span)
    if result.resampled:
        from pyarrow import parquet

        table = pa.Table.from_batches(result.resampled.batches(), result.resampled.schema)
        parquet.write_table(table, folder / f"{number:06}.parquet")
    return replace(result, resampled=None)


def _shifted(result: Examined, start: int) -> Examined:
    return replace(
        result,
        findings=result.findings.assign(row=result.findings["row"] + start),
        outvoted=result.outvoted.assign(row=result.outvoted["row"] + start),
        patch=result.patch.renumbered(lambda rows: rows + start),
    )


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
            count, first = known.count + remark.count, min(known.first, remark.first)
            remarks[remark.subject] = Remark(remark.subject, count, first)
    return Examined(
        rows_read=sum(part.rows_read for part in parts),
        newest=max((part.newest for part in parts if part.newest), default=None),
        findings=_by_row([part.findings for part in parts]),
        outvoted=_by_row([part.outvoted for part in parts]),
        patch=Patch.joined([part.patch for part in parts]),
        coded_missing=coded,
        profile=merge_profiles([part.profile for part in parts]),
        whole=reduce(add, (part.whole for part in parts)),
        recent=reduce(add, (part.recent for part in parts)),
        distributions={
            name: Distribution.merge([part.distributions[name] for part in parts])
            for name in parts[0].distributions
        },
        untested=[
            Untested(detector=detector, subject=subject, reason=reason, values=values)
            for (detector, subject, reason), values in untested.items()
        ],
        models=[
            PickedModel(detector=detector, subject=subject, model=model, groups=groups)
            for (detector, subject, model), groups in models.items()
        ],
        remarks=list(remarks.values()),
        resampled=None,
    )


def _by_row(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).sort_values("row", kind="stable", ignore_index=True)
