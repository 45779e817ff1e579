"""Streams the source through the patch, validating it on its way to a staged output."""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import pyarrow as pa
from attrs import evolve, frozen

from ..config.checks import ColumnRules, PanderaSchema
from ..config.dataset import Dataset
from ..io.snapshot import Dialect, Snapshot, TableSnapshot
from ..io.targets.base import Target
from ..model.arrays import Ints, distinct
from ..model.deadline import check_deadline
from ..model.finding import indices
from ..model.patch import Patch
from ..model.table import Codes
from ..model.value_flags import ValueFlags
from ..stages.frame import to_frame
from ..stages.patch import PatchedSnapshot
from ..stages.plan import resampled_dataset
from ..stages.retype import Converter, converted, converters_for
from ..store.sequel import Sequel
from ..validation.columns import needs_whole_column, validate_columns
from ..validation.derived import validate_batch, validate_count
from ..validation.engine import Validation, merged
from ..validation.outside import check_schema, load_schema
from .examine import Examined
from .incremental import earlier_rows
from .stage import Result, progress, stage


@frozen(repr=False)
class Output(Result):
    """The table to publish, or on a cluster one part of it."""

    source: Snapshot
    rows: int
    patch: Patch
    may_change: dict[str, Ints]
    """The cells that may differ from the source, going by the findings and not by the patch."""
    dataset: Dataset
    target: Target
    flags: ValueFlags | None
    codes: Sequence[Codes] = ()
    sequel: Sequel | None = None
    part: int | None = None
    start: int = 0

    @property
    def cleaned(self) -> PatchedSnapshot:
        return PatchedSnapshot(
            self.source, self.patch, self.dataset.flag_column, self.start, self.flags
        )

    def rules(self, *, whole: bool) -> dict[str, ColumnRules]:
        schema = self.dataset.output_schema
        rules = schema if isinstance(schema, dict) else {}
        return {name: own for name, own in rules.items() if needs_whole_column(own) == whole}

    def parts(self, count: int) -> list["Output"]:
        """To be written side by side, where the destination can be a Parquet folder."""
        if self.sequel or not self.target.location.lower().endswith(".parquet"):
            return [self]
        slices = enumerate(self.source.slices(count))
        return [evolve(self, source=rows, part=at, start=start) for at, (start, rows) in slices]


@frozen(repr=False)
class Validated(Result):
    results: list[Validation]
    rows: int = 0
    """How many were written."""
    warnings: tuple[str, ...] = ()


@stage
def validate(examined: Examined) -> Validated:
    """Validates the cleaned data as it is staged beside its destination."""
    output = output_of(examined)
    return combined(output, [validate_rows(output), validate_whole(output)])


def output_of(examined: Examined) -> Output:
    """The cleaned table, or the resampled one where resampling comes after cleaning."""
    opened, patch, target = examined.opened, examined.patch, copy(examined.opened.target)
    dataset, resampled = opened.plan.checked, examined.resampled
    if target.dialect:
        target.dialect = target.dialect.without(None if resampled else patch.dropped)
    flags = dataset.value_flags and ValueFlags(dataset.value_flags, examined.flags)
    if resampled and not opened.plan.resamples_first:
        rows, dataset = examined.output_rows, resampled_dataset(dataset)
        return Output(examined.run, resampled, rows, Patch.joined([]), {}, dataset, target, flags)

    changed = examined.findings[examined.findings.is_changed & examined.findings.in_table]
    cells = dict(examined.coded_missing)
    for name, at in indices(changed.column).items():
        cells[name] = distinct(changed.row[at], cells.get(name, at[:0]))
    rows, codes = examined.output_rows, examined.codes
    patch = replace(patch, dropped=np.append(np.arange(opened.context_rows), patch.dropped))
    return Output(
        examined.run,
        examined.checked,
        rows,
        patch,
        cells,
        dataset,
        target,
        flags,
        codes,
        opened.sequel,
    )


@stage
def validate_rows(output: Output) -> Validated:
    """The checks that go batch by batch. Stages the rows, unless this is a dry run."""
    run, cleaned, rules = output.run, output.cleaned, output.rules(whole=False)
    converters = converters_for(output.target, cleaned, output.dataset)
    layout = converted(pa.RecordBatch.from_pylist([], cleaned.schema), converters).schema
    results, written = [], 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal written
        if output.sequel and output.target.dialect:
            yield from earlier_rows(output.target, output.dataset, output.sequel, layout, run.spool)
        for rows, before, after in cleaned.beside_source():
            check_deadline()
            typed = converted(after, converters)
            results.extend(
                validate_batch(typed, layout, rows, before, output.may_change, converters)
            )
            dialect = _dialect(cleaned, converters)
            results.extend(
                validate_columns(
                    pa.table(typed), rows, rules, output.dataset, dialect, output.codes
                )
            )
            written += len(typed)
            progress.get()(run.name, "validate", written / max(output.rows, 1))
            yield typed

    if run.dry_run:
        deque(batches(), maxlen=0)
    else:
        output.target.stage(batches(), run.id, output.part)
    warnings = tuple(
        f"'{name}' is written as text, as some of its cells are no numbers."
        for name, converter in converters.items()
        if name in output.dataset.numbers
        and layout.field(name).type == pa.string()
        and not converter.is_mixed
    )
    return Validated(run, merged(results), written, warnings)


@stage
def validate_whole(output: Output) -> Validated:
    """The checks that need whole columns at once."""
    dataset, cleaned, rules = output.dataset, output.cleaned, output.rules(whole=True)
    named = dataset.output_schema if isinstance(dataset.output_schema, PanderaSchema) else None
    if not (rules or named):
        return Validated(output.run, [])
    cells = pa.Table.from_batches(cleaned.batches(list(rules) or None))
    rows = np.delete(np.arange(output.rows), output.patch.dropped)
    if named is None:
        results = validate_columns(cells, rows, rules, dataset, cleaned.dialect, output.codes)
        return Validated(output.run, results)

    schema = load_schema(named)
    added = [dataset.flag_column, *cleaned.flagged]  # a strict schema describes the source
    cells = cells.drop_columns([name for name in added if name not in schema.columns])
    frame = to_frame(TableSnapshot(cells, cleaned.dialect), dataset, lossless=True).set_axis(rows)
    return Validated(output.run, check_schema(schema, frame, named.name))


def combined(output: Output, parts: list[Validated]) -> Validated:
    written = sum(part.rows for part in parts)
    results = merged(result for part in parts for result in part.results)
    results.insert(1, validate_count(written, output.rows - len(output.patch.dropped)))
    warnings = tuple(dict.fromkeys(warning for part in parts for warning in part.warnings))
    return Validated(output.run, results, written, warnings)


def _dialect(cleaned: Snapshot, converters: dict[str, Converter]) -> Dialect:
    """Numbers among mixed cells have been respelt with points."""
    respelt = {name: (".", "") for name, converter in converters.items() if converter.is_mixed}
    return replace(cleaned.dialect, columns={**cleaned.dialect.columns, **respelt})
