"""The dataset keys that `scan` and `init` assume, with a sentence on each."""

from dataclasses import dataclass
from shlex import quote
from typing import Any

import numpy as np
import pyarrow as pa

from ..config.dataset import Dataset, Geo
from ..config.problems import validated
from ..io.groups import number_rows
from ..io.numbers import are_whole, parse_numbers
from ..io.snapshot import Snapshot
from ..io.times import TimeReader
from ..model.arrays import NO_TIME, Ints
from ..model.wording import listed
from .clock import find_time
from .degrees import find_angles, find_points
from .grouping import Grouping, find_groups
from .measured import ID, MEASURED, TEXT, column_kinds, has_numeric_groups
from .names import folded, names_key, names_value

_SAMPLE_ROWS = 20_000
_LISTS = ("columns", "exclude", "group_by", "key")


@dataclass(frozen=True)
class Guess:
    keys: dict[str, Any]
    """Dataset keys as in YAML, without `source`."""
    notes: list[str]


def guess_roles(snapshot: Snapshot, given: dict[str, Any]) -> Guess:
    """Fills in the keys that are not `given`."""
    keys, dialect = dict(given), snapshot.dialect
    told = _bound({key: given[key] for key in _LISTS if key in given}, snapshot)
    taken = {name for key in _LISTS for name in getattr(told, key)}
    head = snapshot.head(_SAMPLE_ROWS)
    free = head.select([name for name in head.schema.names if name not in taken])

    time = keys.get("time", {})
    if (
        isinstance(time, dict)
        and "columns" not in time
        and (time := find_time(free, dialect) | time)
    ):
        keys["time"] = _one_or_list(time["columns"]) if set(time) == {"columns"} else time
    if "geo" not in keys and (points := find_points(free, dialect)):
        keys["geo"] = _one_or_list(points)

    dataset = _bound(keys, snapshot)
    times = _read_times(snapshot, dataset)
    kinds = column_kinds(snapshot, dataset)
    remarks = []
    if "group_by" not in keys:
        measured = [name for name in kinds if kinds[name] == MEASURED]
        labels = [name for name in kinds if kinds[name] != MEASURED and name not in taken]
        numbers = [n for n in measured if n not in taken and _is_coarse(head[n], snapshot)]
        dataset = dataset.model_copy(update={"columns": told.columns or measured})
        grouping = find_groups(snapshot, dataset, labels, numbers, times)
        keys |= {"group_by": grouping.columns} if grouping.columns else {}
        remarks = _doubts(grouping)
        # Any other key that is given may need the time.
        is_free = given.keys() <= {*_LISTS, "geo", "missing", "circular"}
        if is_free and dataset.time and (why := _no_series(grouping, times)):
            flag = f"--time {quote(','.join(dataset.time.columns))}"
            remarks.append(f"The rows form no series, as {why}. To use their time, pass {flag}.")
            del keys["time"]
        if grouping.columns:
            kinds = column_kinds(
                snapshot, dataset.model_copy(update={"group_by": grouping.columns})
            )
    if group_by := _bound(keys, snapshot).group_by:
        mixed = [name for name in kinds if kinds[name] == TEXT and names_value(name)]
        kinds |= {name: MEASURED for name in mixed if has_numeric_groups(snapshot, name, group_by)}
    ids = [name for name in kinds if kinds[name] in (ID, TEXT) and names_key(name)]
    if "key" not in keys and (key := next((n for n in ids if _is_unique(n, snapshot)), None)):
        keys["key"] = [key]
    keys.setdefault("columns", [name for name, kind in kinds.items() if kind == MEASURED])
    checked = head.select(_bound(keys, snapshot).columns)
    if "circular" not in keys and (angles := find_angles(checked, dialect)):
        keys["circular"] = angles
    flag, present = dataset.flag_column, set(map(folded, snapshot.schema.names))
    while folded(flag) in present:  # as in a file that was cleaned before
        flag = keys["flag_column"] = f"{flag}_now"
    return Guess(keys, [*snapshot.notes, *_notes(_bound(keys, snapshot), kinds), *remarks])


def _bound(keys: dict[str, Any], snapshot: Snapshot) -> Dataset:
    """The roles so far, in the source's spelling. Absent columns are left for the run to report."""
    known = {folded(name): name for name in snapshot.schema.names}
    known |= {name: name for name in snapshot.schema.names}

    def bind(names: list[str]) -> list[str]:
        return [own for name in names if (own := known.get(name) or known.get(folded(name)))]

    dataset = validated(Dataset, keys)
    update: dict[str, Any] = {key: bind(getattr(dataset, key) or []) for key in _LISTS}
    pairs = [bind(list(pair.columns)) for pair in dataset.geo]
    update["geo"] = [Geo(lon=pair[0], lat=pair[1]) for pair in pairs if len(pair) == 2]
    if dataset.time:
        columns = bind(dataset.time.columns)
        update["time"] = dataset.time.model_copy(update={"columns": columns}) if columns else None
    return dataset.model_copy(update=update)


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _read_times(snapshot: Snapshot, dataset: Dataset) -> Ints | None:
    """Reading them all also finds out, before any config is printed, if they need a format."""
    if dataset.time is None:
        return None
    reader = TimeReader(dataset.time, snapshot.dialect)
    for batch in snapshot.batches(dataset.time.columns):
        reader.add(batch)
    reader.check_mostly_read()
    return reader.take().utc


def _doubts(grouping: Grouping) -> list[str]:
    doubts = []
    if grouping.is_close:
        doubts.append(
            'These groups are a close call. To judge all rows together, pass --group-by "".'
        )
    if rival := grouping.rival:
        doubts.append(
            f"The rows might be grouped by {rival}. For that, pass --group-by {quote(rival)}."
        )
    return doubts


def _no_series(grouping: Grouping, times: Ints | None) -> str | None:
    """Why the rows would be judged wrongly in the order of their times."""
    if grouping.mimics_series:
        return "they are separate records"
    if grouping.has_repeats and times is not None:
        moments = times[times != NO_TIME].view("datetime64[us]")
        return (
            "many share each year" if (moments.astype("datetime64[Y]") == moments).all() else None
        )
    return None


def _is_coarse(cells: pa.Array, snapshot: Snapshot) -> bool:
    """Whether these numbers could number groups."""
    values, _ = parse_numbers(cells, snapshot.dialect)
    return are_whole(cells, values, snapshot.dialect) and 2 * len(np.unique(values)) <= len(values)


def _is_unique(name: str, snapshot: Snapshot) -> bool:
    cells = snapshot.to_table([name])[name]
    return not cells.null_count and len(number_rows([cells])[1]) == len(cells) > 1


def _notes(dataset: Dataset, kinds: dict[str, str]) -> list[str]:
    time = dataset.time.columns if dataset.time else []
    notes = [f"The time is in {listed(time)}." if time else "No column is taken as the time."]
    notes += [f"{listed(list(pair.columns))} are a point's coordinates." for pair in dataset.geo]
    sentences = {
        "Each group of {} is judged on its own.": dataset.group_by,
        "Rows are named by {}.": dataset.key,
        "Checked: {}.": dataset.columns or [],
        "Angles in degrees: {}.": list(dataset.circular),
    }
    used = {*dataset.key, *(dataset.columns or [])}
    for name, kind in kinds.items():
        if name not in used:
            why = "not asked for" if kind == MEASURED else kind
            sentences.setdefault(f"Not checked ({why}): {{}}.", []).append(name)
    return notes + [
        sentence.format(listed(names)) for sentence, names in sentences.items() if names
    ]
