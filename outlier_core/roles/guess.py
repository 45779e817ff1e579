"""The dataset keys that `scan` and `init` assume, with a sentence on each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Floats, Ints
from ..config.dataset import Dataset, Geo
from ..config.problems import validated
from ..io.cells import is_number, is_text
from ..io.groups import number_rows
from ..io.numbers import are_whole, parse_numbers
from ..io.snapshot import Snapshot
from ..io.times import TimeReader
from .clock import find_time
from .grouping import find_groups
from .measured import ID, MEASURED, TEXT, column_kinds
from .names import LATITUDES, LONGITUDES, folded, names_angle, names_key, words_of

_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Guess:
    keys: dict[str, Any]
    """Dataset keys as in YAML, without `source`."""
    notes: list[str]


def guess_roles(snapshot: Snapshot, given: dict[str, Any]) -> Guess:
    """Fills in the keys that are not `given`."""
    keys = dict(given)
    free = [name for name in snapshot.schema.names if name not in _named(keys, snapshot)]
    head = snapshot.head(_SAMPLE_ROWS, free)
    time = keys.get("time")
    if "time" not in keys or (isinstance(time, dict) and "columns" not in time):
        columns = find_time(head, snapshot.dialect)
        if columns or time:
            keys["time"] = time | {"columns": columns} if time else _one_or_list(columns)
    if "geo" not in keys and (points := _find_points(head, snapshot)):
        keys["geo"] = _one_or_list(points)

    dataset = _bound(keys, snapshot)
    times = _read_times(snapshot, dataset)
    kinds = column_kinds(snapshot, dataset)
    kinds = {name: kind for name, kind in kinds.items() if name in free}
    if "group_by" not in keys:
        discrete = [n for n in kinds if kinds[n] != MEASURED or _is_coarse(head[n], snapshot)]
        if groups := find_groups(snapshot, discrete, times):
            keys["group_by"] = groups
            kinds = column_kinds(snapshot, _bound(keys, snapshot))
    ids = [name for name in kinds if kinds[name] in (ID, TEXT) and names_key(name)]
    if "key" not in keys and (key := next((n for n in ids if _is_unique(n, snapshot)), None)):
        keys["key"] = [key]
    if "columns" not in keys:
        keys["columns"] = [name for name, kind in kinds.items() if kind == MEASURED]
    checked = _bound(keys, snapshot).columns or []
    if "circular" not in keys and (angles := _find_angles(checked, snapshot)):
        keys["circular"] = dict.fromkeys(angles, 360)
    return Guess(keys, [*snapshot.notes, *_notes(_bound(keys, snapshot), kinds)])


def _bound(keys: dict[str, Any], snapshot: Snapshot) -> Dataset:
    """The roles so far, in the source's spelling. Absent columns are left for the run to report."""
    known = {folded(name): name for name in snapshot.schema.names}
    known |= {name: name for name in snapshot.schema.names}

    def bind(names: list[str]) -> list[str]:
        return [own for name in names if (own := known.get(name) or known.get(folded(name)))]

    dataset = validated(Dataset, keys)
    update: dict[str, Any] = {
        k: bind(getattr(dataset, k) or []) for k in ("group_by", "key", "exclude", "columns")
    }
    pairs = [bind(list(pair.columns)) for pair in dataset.geo]
    update["geo"] = [Geo(lon=pair[0], lat=pair[1]) for pair in pairs if len(pair) == 2]
    if dataset.time:
        columns = bind(dataset.time.columns)
        update["time"] = dataset.time.model_copy(update={"columns": columns}) if columns else None
    return dataset.model_copy(update=update)


def _named(keys: dict[str, Any], snapshot: Snapshot) -> set[str]:
    dataset = _bound(
        {
            key: value
            for key, value in keys.items()
            if key in ("columns", "group_by", "key", "exclude")
        },
        snapshot,
    )
    return {*(dataset.columns or []), *dataset.group_by, *dataset.key, *dataset.exclude}


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _read_times(snapshot: Snapshot, dataset: Dataset) -> Ints | None:
    """Reading them all also finds out, before any config is printed, if they need a format."""
    if dataset.time is None:
        return None
    reader = TimeReader(dataset.time, snapshot.dialect)
    for batch in snapshot.batches(dataset.time.columns):
        reader.add(batch)
    return reader.take().utc


def _numbers(cells: pa.Array, snapshot: Snapshot) -> Floats:
    if not (is_text(cells.type) or is_number(cells.type)):
        return np.empty(0)
    values, _ = parse_numbers(cells, snapshot.dialect)
    return values[~np.isnan(values)]


def _mostly_within(cells: pa.Array, low: float, high: float, snapshot: Snapshot) -> bool:
    values = _numbers(cells, snapshot)
    return bool(2 * np.count_nonzero((values >= low) & (values <= high)) > len(values))


def _find_points(head: pa.RecordBatch, snapshot: Snapshot) -> list[dict[str, str]]:
    """Pairs whose names differ only in the axis, such as `pickup_lon` and `pickup_lat`."""
    lons, lats = {}, {}
    for name in head.schema.names:
        words = words_of(name)
        rest = tuple(word for word in words if word not in {*LONGITUDES, *LATITUDES, "e", "n"})
        if LONGITUDES & set(words) and _mostly_within(head[name], -180, 360, snapshot):
            lons[rest] = name
        elif LATITUDES & set(words) and _mostly_within(head[name], -90, 90, snapshot):
            lats[rest] = name
    return [{"lon": lons[rest], "lat": lats[rest]} for rest in lons if rest in lats]


def _find_angles(columns: list[str], snapshot: Snapshot) -> list[str]:
    head = snapshot.head(_SAMPLE_ROWS, [name for name in columns if names_angle(name)])
    return [
        name
        for name in head.schema.names
        if _mostly_within(head[name], 0, 360, snapshot)
        and np.mean(np.append(_numbers(head[name], snapshot), 0) > 40)
        > 0.05  # not radians or codes
    ]


def _is_coarse(cells: pa.Array, snapshot: Snapshot) -> bool:
    """Whether these numbers could number groups."""
    values, _ = parse_numbers(cells, snapshot.dialect)
    return are_whole(cells, values, snapshot.dialect) and 2 * len(np.unique(values)) <= len(values)


def _is_unique(name: str, snapshot: Snapshot) -> bool:
    cells = pa.Table.from_batches(snapshot.batches([name]), snapshot.fields([name]))[name]
    return not cells.null_count and len(number_rows([cells])[1]) == len(cells) > 1


def _notes(dataset: Dataset, kinds: dict[str, str]) -> list[str]:
    time = dataset.time.columns if dataset.time else []
    notes = [f"The time is in {_listed(time)}." if time else "No column holds a time."]
    notes += [f"{_listed(list(pair.columns))} are a point's coordinates." for pair in dataset.geo]
    sentences = {
        "Each group of {} is judged on its own.": dataset.group_by,
        "Rows are named by {}.": dataset.key,
        "Checked: {}.": dataset.columns or [],
        "Angles in degrees: {}.": list(dataset.circular),
    }
    others = {
        n: kind for n, kind in kinds.items() if n not in [*dataset.key, *(dataset.columns or [])]
    }
    for kind in dict.fromkeys(others.values()):
        sentences[f"Not checked ({kind}): {{}}."] = [n for n in others if others[n] == kind]
    return notes + [
        sentence.format(_listed(names)) for sentence, names in sentences.items() if names
    ]


def _listed(names: list[str], most: int = 12) -> str:
    *others, last = names if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(others)} and {last}" if others else last
