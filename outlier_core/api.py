"""The Python calls: the same stages as a run, on a frame."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .config.dataset import Dataset
from .config.problems import validated
from .config.source import Source
from .found import Found
from .inference import guess_roles
from .io.frames import FrameSnapshot
from .io.scratch import scratch_folder
from .io.snapshot import Snapshot
from .io.sources import open_source, with_retries
from .model.arrays import mask_of
from .model.errors import ConfigError
from .model.patch import Patch
from .model.value_flags import ValueFlags, flag_name
from .stages import clean as cleaning
from .stages import detect as detection
from .stages.flags import resampled_flags, value_flags
from .stages.frame import to_frame
from .stages.patch import PatchedSnapshot, flag_cells
from .stages.plan import check_added_columns, make_plan, replan_cleaning
from .stages.prepare import loaded, prepare, resampled
from .stages.reference import read_reference, reference_table
from .stages.resample import resample_cleaned
from .stages.reviews import with_reviews
from .stages.trial import Trial
from .store.reviews import read_reviews
from .validation.inspection import bound_rules, inspect

__all__ = ["Found", "clean", "detect", "read", "suggest"]


def suggest(source: Any, **keys: Any) -> dict[str, Any]:
    """The dataset keys that `outliers scan` would assume.

    Parameters
    ----------
    source : path, URL, mapping or DataFrame
    **keys
        Source and dataset keys, as in YAML. Those that are given are kept.

    Examples
    --------
    >>> keys = suggest("rides.csv")
    >>> found = detect(read("rides.csv", **keys), **keys)
    """
    if isinstance(source, pd.DataFrame):
        return guess_roles(FrameSnapshot(source), _with_index_time(source, keys)).keys
    given = validated(Source, _source_keys(source, keys))
    with scratch_folder() as spool:
        return guess_roles(with_retries(lambda: open_source(given, spool)), keys).keys


def read(source: str | Path | dict[str, Any] | None = None, **keys: Any) -> pd.DataFrame:
    """A file, URL or query as a typed frame.

    Parameters
    ----------
    source : path, URL or mapping
        As the YAML key `source`.
    **keys
        Source and dataset keys, as in YAML. With `resample`, the frame is the resampled one.

    Examples
    --------
    >>> frame = read("export.csv", delimiter=";", time=["Date", "Time"], missing=[-200])
    """
    given = _source_keys(source, keys)
    dataset = validated(Dataset, {**keys, "source": given})
    place = dataset.source
    assert place
    with scratch_folder() as spool:
        snapshot = with_retries(lambda: open_source(place, spool))
        for warning in snapshot.warnings:
            warnings.warn(warning, stacklevel=2)
        plan = make_plan(snapshot, dataset, to_detect=False)
        if plan.resamples_first:
            return _resampled_frame(prepare(snapshot, plan).snapshot)
        return to_frame(snapshot, plan.source)


def detect(frame: pd.DataFrame, **keys: Any) -> Found:
    """Finds a frame's outliers.

    Parameters
    ----------
    frame : DataFrame
        A `DatetimeIndex` is the time, unless `time` names a column or is None.
    **keys
        Dataset keys, as in YAML. `reference` may also be a frame. No other role is assumed.

    Examples
    --------
    >>> found = detect(frame, time="timestamp", detectors=["auto", {"method": "range", "min": 0}])
    >>> frame[found.is_outlier]
    """
    frame = frame.copy(deep=False) if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    trusted = keys.pop("reference") if isinstance(keys.get("reference"), pd.DataFrame) else None
    snapshot = FrameSnapshot(frame)
    plan = make_plan(snapshot, validated(Dataset, _with_index_time(frame, keys)))
    if plan.source.reviews:
        plan = with_reviews(plan, snapshot, read_reviews(Path(plan.source.reviews)))
    whole = inspect(snapshot, plan.source, bound_rules(snapshot, plan.source))
    prepared = loaded(snapshot, plan).with_findings(whole)
    prepared = resampled(prepared, plan) if plan.resamples_first else prepared
    reference = None
    if trusted is not None:
        reference = reference_table(FrameSnapshot(trusted), plan)
    elif plan.source.reference:
        with scratch_folder() as spool:
            reference = with_retries(lambda: read_reference(plan, spool))
    trials: list[Trial] = []
    found = detection.detect(prepared, plan.checked, reference, trials.append)
    checked = _resampled_frame(prepared.snapshot) if plan.resamples_first else frame
    return Found(checked, plan, prepared, found, trials)


def clean(
    frame: pd.DataFrame, found: Found, action: str | dict[str, Any] | None = None, **keys: Any
) -> pd.DataFrame:
    """A new frame with the outliers cleaned and marked.

    Parameters
    ----------
    frame : DataFrame
        The frame that was checked.
    found : Found
    action : str or mapping
        As the YAML key `clean`. Default: the one given to `detect`, else "flag".
    **keys
        The keys of `clean`, and `flag_column`.

    Examples
    --------
    >>> clean(frame, found, "interpolate", max_gap="2h")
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
    dataset = dataset.model_copy(update={"flag_column": flag_column})
    check_added_columns(dataset, [str(name) for name in frame.columns])

    findings, patch = cleaning.clean(prepared.table, found._detection.findings, dataset)
    if plan.source.resample and not plan.resamples_first:
        first = prepared.span.start
        result = resample_cleaned(
            prepared.table, prepared.snapshot, plan.source, first, findings, patch
        )
        frame, flags = _resampled_frame(result.snapshot), resampled_flags(result.table, dataset)
        patch = Patch.joined([])
    else:
        flags = value_flags(prepared.table, findings, found._detection.untested, dataset)
    if dataset.value_flags:
        styled = ValueFlags(dataset.value_flags, flags)
        frame = frame.assign(
            **{
                flag_name(it): flag_cells(styled, it, 0, len(frame)).to_pandas().array
                for it in flags.edits
            }
        )
    return _patched_frame(frame, patch, flag_column)


def _source_keys(source: Any, keys: dict[str, Any]) -> dict[str, Any]:
    """Takes the source's own keys out of `keys`."""
    options = {key: keys.pop(key) for key in Source.model_fields if key in keys}
    return (
        source if isinstance(source, dict) else {} if source is None else {"path": source}
    ) | options


def _with_index_time(frame: pd.DataFrame, keys: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(frame.index, pd.DatetimeIndex):
        return keys
    return {"time": FrameSnapshot(frame).index_names[0]} | keys


def _resampled_frame(snapshot: Snapshot) -> pd.DataFrame:
    return snapshot.to_table().to_pandas()


def _same_rows(frame: pd.DataFrame, found: Found) -> bool:
    """A patch goes by row number, so on a reordered or edited frame it would hit good values."""
    used = [name for name in found.checked.columns if str(name) in found._prepared.table.columns]
    return (
        len(frame) == len(found.checked)
        and set(used) <= set(frame.columns)
        and frame[used].reset_index(drop=True).equals(found.checked[used].reset_index(drop=True))
    )


def _patched_frame(frame: pd.DataFrame, patch: Patch, flag_column: str) -> pd.DataFrame:
    kept = ~mask_of(patch.dropped, len(frame))
    cleaned = frame[kept] if len(patch.dropped) else frame.copy(deep=False)
    labels = {str(label): label for label in frame.columns if str(label) in patch.edits}
    if labels:
        patched = PatchedSnapshot(FrameSnapshot(frame), patch, flag_column)
        cells = pa.Table.from_batches(patched.batches(list(labels)))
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
    cleaned[flag_column] = mask_of(patch.flagged, len(frame))[kept]
    return cleaned
