"""The Python calls: the same stages as a run, on a frame."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .config.dataset import Dataset
from .config.problems import validated
from .config.source import Source
from .io.frames import snapshot_of, to_frame
from .io.snapshot import Snapshot
from .io.sources import open_source, temporary_spool
from .model.errors import ConfigError
from .model.results import FINDING_COLUMNS, Detection, Patch, with_excluded
from .pipeline.prepare import Prepared, open_reference, plan_reference, prepare, trusted_table
from .pipeline.runner import Runner
from .stages import clean as cleaning
from .stages import detect as detection
from .stages.patch import mask_of, patched
from .stages.plan import Plan, check_flag_column, make_plan, replan_cleaning
from .stages.resample import resample_cleaned


@dataclass(frozen=True, repr=False)
class Found:
    """What `detect` found."""

    checked: pd.DataFrame
    """The frame that was checked: the one given, or the resampled one."""
    _plan: Plan
    _prepared: Prepared
    _detection: Detection

    @cached_property
    def is_outlier(self) -> pd.Series:
        """True for each row with a flagged value that is not accepted."""
        lines = self._detection.findings
        flags = np.zeros(len(self.checked), bool)
        flags[lines["row"].to_numpy()[lines["action"] != "accepted"]] = True
        return pd.Series(flags, self.checked.index, name="is_outlier")

    @cached_property
    def findings(self) -> pd.DataFrame:
        """A line for each value and detector, as in findings.csv."""
        lines = self._detection.findings
        if self._plan.checked.clean.model_fields_set:
            lines, _ = cleaning.clean(self._prepared.table, lines, self._plan.checked)
        return with_excluded(lines, self._prepared.excluded)[list(FINDING_COLUMNS)]

    @property
    def untested(self) -> pd.DataFrame:
        """How many values each detector could not test, and why."""
        lines = [
            (gap.detector, ", ".join(gap.columns), *reason)
            for gap in self._detection.untested
            for reason in gap.reasons.items()
        ]
        return pd.DataFrame(lines, columns=["detector", "column", "reason", "values"])

    @property
    def notes(self) -> list[str]:
        """The models that detectors picked, and any gaps, repeated times and thin bins."""
        picks = [f"{pick.subject}: {pick.model}" for pick in self._detection.models]
        return picks + [str(remark) for remark in self._prepared.remarks]

    def __repr__(self) -> str:
        return f"<Found: {self.is_outlier.sum():,} outliers in {len(self.checked):,} rows>"


def read(source: str | Path | dict[str, Any] | None = None, **keys: Any) -> pd.DataFrame:
    """A file, URL or query as a typed frame. Takes source and dataset keys, as in YAML."""
    options = {key: keys.pop(key) for key in Source.model_fields if key in keys}
    given = source if isinstance(source, dict) else {} if source is None else {"path": source}
    dataset = validated(Dataset, {**keys, "source": given | options})
    assert dataset.source
    with temporary_spool() as spool:
        snapshot = open_source(dataset.source, spool)
        plan = make_plan(snapshot, dataset, to_detect=False)
        if plan.resamples_first:
            return _resampled_frame(prepare(snapshot, plan, Runner()).snapshot)
        return to_frame(snapshot, plan.source)


def detect(frame: pd.DataFrame, **keys: Any) -> Found:
    """Finds a frame's outliers. Takes dataset keys, as in YAML, and assumes no other roles."""
    frame = frame.copy(deep=False) if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    trusted = keys.pop("reference") if isinstance(keys.get("reference"), pd.DataFrame) else None
    snapshot = snapshot_of(frame)
    plan = make_plan(snapshot, validated(Dataset, keys))
    prepared = prepare(snapshot, plan, Runner())
    reference = None
    if trusted is not None:
        reference = trusted_table(plan_reference(snapshot_of(trusted), plan), plan)
    elif plan.source.reference:
        with temporary_spool() as spool:
            reference = trusted_table(open_reference(plan, spool), plan)
    found = detection.detect(
        prepared.table, prepared.snapshot, plan.checked, prepared.screened, reference
    )
    checked = _resampled_frame(prepared.snapshot) if plan.resamples_first else frame
    return Found(checked, plan, prepared, found)


def clean(
    frame: pd.DataFrame, found: Found, action: str | dict[str, Any] | None = None, **keys: Any
) -> pd.DataFrame:
    """A new frame with the outliers cleaned and marked.

    `action` is as the YAML key `clean`, whose own keys may also be passed, as may `flag_column`.
    """
    prepared, plan = found._prepared, found._plan
    frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    if plan.resamples_first:
        frame = found.checked
    elif not _same_rows(frame, found):
        raise ConfigError("This is not the frame that was checked. Call detect on it first.")
    flag_column = keys.pop("flag_column", plan.checked.flag_column)
    given = action if isinstance(action, dict) else {} if action is None else {"action": action}
    rules = plan.checked.clean
    if given or keys:
        rules = validated(Dataset, {"time": plan.checked.time, "clean": given | keys}).clean
    dataset = replan_cleaning(plan.checked, rules, prepared.snapshot)
    check_flag_column(flag_column, [str(name) for name in frame.columns])
    lines, patch = cleaning.clean(prepared.table, found._detection.findings, dataset)
    if plan.source.resample and not plan.resamples_first:
        first = prepared.span.start
        result = resample_cleaned(
            prepared.table, prepared.snapshot, plan.source, first, lines, patch
        )
        return _resampled_frame(result.snapshot).assign(**{flag_column: False})
    return _patched_frame(frame, patch, flag_column)


def _resampled_frame(snapshot: Snapshot) -> pd.DataFrame:
    return pa.Table.from_batches(snapshot.batches(), snapshot.schema).to_pandas()


def _same_rows(frame: pd.DataFrame, found: Found) -> bool:
    """A patch goes by row number, so on a reordered or edited frame it would hit good values."""
    used = [name for name in found.checked.columns if str(name) in found._prepared.table.columns]
    return (
        len(frame) == len(found.checked)
        and set(used) <= set(frame.columns)
        and frame[used].reset_index(drop=True).equals(found.checked[used].reset_index(drop=True))
    )


def _patched_frame(frame: pd.DataFrame, patch: Patch, flag_column: str) -> pd.DataFrame:
    kept = ~mask_of(patch.dropped, 0, len(frame))
    cleaned = frame[kept] if len(patch.dropped) else frame.copy(deep=False)
    labels = {str(label): label for label in frame.columns if str(label) in patch.edits}
    if labels:
        batches = patched(snapshot_of(frame), patch, flag_column, list(labels))
        cells = pa.Table.from_batches(batch.cleaned for batch in batches)
    for name, label in labels.items():
        old, edit = cleaned[label], patch.edits[name]
        if old.dtype == object:  # Arrow holds a mix of numbers and text as text
            column = frame[label].to_numpy(copy=True)
            column[edit.rows] = edit.values
            cleaned[label] = pd.Series(column[kept], cleaned.index, object)
            continue
        dtype = "category" if old.dtype == "category" else old.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "iu" and cells[name].null_count:
            dtype = old[:0].convert_dtypes().dtype
        exact = pd.ArrowDtype if pa.types.is_integer(cells[name].type) else None
        cleaned[label] = cells[name].to_pandas(types_mapper=exact).astype(dtype).array
    cleaned[flag_column] = mask_of(patch.flagged, 0, len(frame))[kept]
    return cleaned
