"""How many outlier rows a run would have, for every way to set its detectors' sliders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...config.dataset import Dataset
from ...model.arrays import Ints, Mask, distinct
from ...model.finding import Findings, among, codes_of, firsts
from ...stages.decide import accept, votes_needed
from ...stages.detect import Detection
from ...stages.findings import row_keys
from ...stages.prepare import Prepared
from ...stages.reviews import Reviewed
from ...stats import grouped
from .scores import ScoreProfile

_MOST_COMBINATIONS = 7000
_NEVER = 127
Settings = dict[str, list[float | str]]


@dataclass(frozen=True)
class Forecast:
    settings: Settings
    """Of each detector that has a slider, from the one that flags least."""
    current: tuple[int, ...]
    outliers: Ints
    """With an axis for each of those detectors."""


def forecast(
    scores: list[ScoreProfile], prepared: Prepared, detection: Detection, dataset: Dataset
) -> Forecast | None:
    settings, current = _sliders(scores, dataset)
    if not settings:
        return None
    found, names = detection.findings, dataset.detector_names
    is_fixed = found.is_outlier & ~(among(found.detector, names) & found.is_reading)
    certain = distinct(found.row[is_fixed], np.empty(0, np.int64))
    # A value's pattern: from which stop on each detector flags it, and how many votes it needs.
    rows, patterns = [], []
    for column in dict.fromkeys(name for it in scores for name in it.columns):
        own, stops = _first_stops([it for it in scores if column in it.columns], settings, names)
        is_open = ~np.isin(own, certain) & ~_accepted(own, column, prepared, dataset)
        needed = votes_needed(own[is_open], column, detection.untested, dataset)
        rows.append(own[is_open])
        patterns.append(np.vstack([stops[:, is_open], needed.clip(1, _NEVER).astype(np.int8)]))
    values = np.hstack(patterns)
    codes = codes_of(*values)
    wins = _wins(values[:, firsts(codes)], settings, dataset)
    shape = [len(it) for it in settings.values()]
    outliers = _rows_won(np.concatenate(rows), codes, wins)[: math.prod(shape)] + len(certain)
    return Forecast(settings, current, outliers.reshape(shape))


def merge_forecasts(parts: Sequence[Forecast | None]) -> Forecast | None:
    known = [part for part in parts if part]
    if not known or any(part.settings != known[0].settings for part in known):
        return None
    return Forecast(known[0].settings, known[0].current, np.sum([it.outliers for it in known], 0))


def _sliders(scores: list[ScoreProfile], dataset: Dataset) -> tuple[Settings, tuple[int, ...]]:
    """Many detectors get fewer stops each, those nearest to their own setting."""
    offered = {it.name: [step.setting for step in it.steps] for it in scores if it.steps}
    own = {
        name: offered[name].index(setting)
        for name, check in zip(dataset.detector_names, dataset.detectors, strict=True)
        if (setting := getattr(check, check.setting or "", "")) in offered.get(name, ())
    }
    own = dict(list(own.items())[: int(math.log(_MOST_COMBINATIONS, 3))])
    for reach in range(max(map(len, offered.values()), default=1), 0, -1):
        settings = {n: offered[n][max(at - reach, 0) : at + reach + 1] for n, at in own.items()}
        if math.prod(map(len, settings.values())) <= _MOST_COMBINATIONS:
            break
    return settings, tuple(min(at, reach) for at in own.values())


def _first_stops(
    judged: list[ScoreProfile], settings: Settings, names: list[str]
) -> tuple[Ints, NDArray[np.int8]]:
    """The rows that any stop flags in one column, and each detector's first such stop."""
    reaches = [(it, it.reach) for it in judged if it.reach]
    rows = distinct(*(reach.rows for _, reach in reaches))
    stops = np.full((len(names), len(rows)), _NEVER, np.int8)
    for it, reach in reaches:
        tried = [step.setting for step in it.steps]
        if it.name in settings and tried:
            first = np.maximum(reach.first_steps - tried.index(settings[it.name][0]), 0)
        else:
            first = np.where(reach.is_flagged, 0, _NEVER)
        line, at = stops[names.index(it.name)], np.searchsorted(rows, reach.rows)
        line[at] = np.minimum(line[at], first)
    return rows, stops


def _accepted(rows: Ints, column: str, prepared: Prepared, dataset: Dataset) -> Mask:
    """Which flags `accept` or a review would make events of."""
    table, snapshot, reviews = prepared.table, prepared.snapshot, prepared.reviews
    if not (len(rows) and (dataset.accept or any(it.verdict == "good" for it in reviews))):
        return np.zeros(len(rows), bool)
    known: dict[str, Any] = {"time": table.time.utc[rows]} if table.time else {}
    if table.groups:
        known["group"] = np.asarray(table.groups.labels)[table.groups.codes[rows]]
    if any(it.key for it in reviews):
        known["key"] = row_keys(rows, table, snapshot, dataset)
    flags = Findings.of(rows, column=column, cause="extreme", **known)
    flags = accept(flags, table, snapshot, dataset)
    return ~Reviewed(table, snapshot, dataset, reviews).accept(flags).is_outlier


def _wins(patterns: NDArray[np.int8], settings: Settings, dataset: Dataset) -> NDArray[np.uint8]:
    """For each pattern, a bit for each way to set the sliders: whether it makes an outlier."""
    shape = [len(it) for it in settings.values()]
    stops = dict(zip(settings, np.indices(shape, np.int8).reshape(len(shape), -1), strict=True))
    bits = np.zeros((patterns.shape[1], -(-math.prod(shape) // 8)), np.uint8)
    for part in _batches(len(bits)):
        *first_stops, needed = patterns[:, part, None]
        votes = np.zeros((len(needed), math.prod(shape)), np.int16)
        for name, check, first in zip(
            dataset.detector_names, dataset.detectors, first_stops, strict=True
        ):
            votes += (first <= stops.get(name, 0)) * np.int16(_NEVER if check.is_rule else 1)
        bits[part] = np.packbits(votes >= needed, axis=1)
    return bits


def _rows_won(rows: Ints, codes: Ints, wins: NDArray[np.uint8]) -> Ints:
    """For each bit, in how many rows any value's pattern has it."""
    order = np.argsort(rows, kind="stable")
    rows, codes = rows[order], codes[order]
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    # Most rows have one such value, and are counted by its pattern.
    weights = np.bincount(codes[starts[sizes == 1]], minlength=len(wins))
    total = np.zeros(8 * wins.shape[1], np.int64)
    for part in _batches(len(wins)):
        total += weights[part] @ np.unpackbits(wins[part], axis=1)
    starts, sizes = starts[sizes > 1], sizes[sizes > 1]
    for part in _batches(len(starts)):
        values = wins[codes[grouped.ranges(starts[part], sizes[part])]]
        any_value = np.bitwise_or.reduceat(values, grouped.offsets_of(sizes[part])[:-1])
        total += np.unpackbits(any_value, axis=1).sum(axis=0, dtype=np.uint16)
    return total


def _batches(count: int) -> list[slice]:
    """Few enough lines to hold a number for each combination."""
    return [slice(start, start + 1000) for start in range(0, count, 1000)]
