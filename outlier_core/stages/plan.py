"""Matches a dataset's keys to the columns that its source really has."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..checks import Auto
from ..checks.base import Check
from ..config.dataset import EVERY_COLUMN, Clean, Dataset, Geo
from ..config.source import Time
from ..inference import measured_columns
from ..inference.names import folded
from ..io.snapshot import Snapshot
from ..model.errors import ConfigError, KeyPath, Problem, choices
from ..model.review import Review
from ..model.value_flags import flag_name

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """The dataset as each table of a run sees it, with exact names and `columns` filled in."""

    source: Dataset
    checked: Dataset
    """Differs from `source` where resampling comes before detection."""
    reviews: Sequence[Review] = ()

    @property
    def resamples_first(self) -> bool:
        return bool(self.source.resample and self.source.resample.when == "before_detection")


def subjects(detector: Check, dataset: Dataset) -> list[tuple[str, ...]]:
    """What the detector judges: single columns, a joint set of them, or pairs of coordinates."""
    named = detector.columns
    columns = (dataset.columns or []) if named is None else named
    found: list[tuple[str, ...]] = []
    if "points" in detector.judges:
        found += [p.columns for p in dataset.geo if named is None or set(p.columns) & set(named)]
        columns = [name for name in columns if name not in dataset.coordinates]
    if "numbers" in detector.judges:
        found += [(name,) for name in columns]
    if "rows" in detector.judges and columns:
        found.append(tuple(columns))
    return found


def make_plan(
    snapshot: Snapshot,
    dataset: Dataset,
    *,
    to_detect: bool = True,
    remembered: Collection[str] = (),
) -> Plan:
    """The plan, or a ConfigError with every key that the source cannot satisfy.

    `remembered` columns count as measured, whatever they hold now.
    """
    problems: list[Problem] = []
    names = _Names(snapshot.schema.names, problems)
    source = _with_roles(dataset, names)
    chosen = source.columns
    if source.resample is None:
        source = checked = _with_detectors(
            source, _default_columns(snapshot, source, remembered), names
        )
        output = names
    else:
        source = _with_aggregates(snapshot, source, names, remembered)
        output = _Names(resampled_names(source), problems)
        if source.resample and source.resample.when == "before_detection":
            checked = _with_detectors(
                resampled_dataset(source), _checked_outputs(source, chosen), output
            )
        else:
            picked = _default_columns(
                snapshot, source.model_copy(update={"columns": chosen}), remembered
            )
            checked = _with_detectors(source, picked, names)
            loaded = _unique(source.columns or [], checked.columns or [])
            source = checked.model_copy(update={"columns": loaded})
    if isinstance(checked.output_schema, dict):
        flags = map(flag_name, checked.numbers if dataset.value_flags else ())
        rules = _Names([*output.known, *flags, dataset.flag_column], problems)
        bound = rules.keys(checked.output_schema, "schema")
        checked = checked.model_copy(update={"output_schema": bound})
    # Without rows no column looks measured, and the run fails for having none.
    idle = _idle_detectors(checked) if to_detect and not problems else []
    if idle and len(snapshot.head(1)):
        problems += idle
    if problems:
        raise ConfigError(*problems)
    return Plan(source, checked)


def replan_cleaning(dataset: Dataset, rules: Clean, snapshot: Snapshot) -> Dataset:
    """The planned dataset with other rules for cleaning."""
    names = _Names(snapshot.schema.names, [])
    rules = _bound_cleaning(rules, dataset.geo, names)
    if names.problems:
        raise ConfigError(*names.problems)
    return dataset.model_copy(update={"clean": rules})


def check_flag_column(name: str, columns: list[str]) -> None:
    if name.casefold() in map(str.casefold, columns):
        message = f"The data already has a column '{name}'. Set flag_column to another name."
        raise ConfigError(Problem(("flag_column",), message))


def check_added_columns(dataset: Dataset, columns: list[str]) -> None:
    check_flag_column(dataset.flag_column, columns)
    taken = set(map(str.casefold, columns))
    for name in map(flag_name, dataset.numbers if dataset.value_flags else ()):
        if name.casefold() in taken:
            message = f"The data already has a column '{name}'. Rename it in the source."
            raise ConfigError(Problem(("value_flags",), message))


def resampled_time(dataset: Dataset) -> str:
    return "_".join(dataset.time.columns if dataset.time else [])


def resampled_names(dataset: Dataset) -> list[str]:
    """The columns of the resampled table."""
    assert dataset.resample
    listed = dataset.resample.agg if isinstance(dataset.resample.agg, dict) else {}
    inputs = [n for n in _unique(dataset.columns or [], listed) if n not in dataset.coordinates]
    outputs = [output for name in inputs for output in dataset.resample.outputs(name)]
    return [resampled_time(dataset), *dataset.group_by, *dataset.coordinates, *outputs]


def resampled_dataset(dataset: Dataset) -> Dataset:
    """The dataset in the resampled table's names."""
    assert dataset.resample
    outputs = {name: dataset.resample.outputs(name) for name in dataset.columns or []}
    circular = {
        made: period
        for name, period in dataset.circular.items()
        for made, aggregate in outputs.get(name, {}).items()
        if aggregate not in ("sum", "count")
    }
    columns, time = _unique(*outputs.values()), Time(columns=[resampled_time(dataset)])
    update = {"columns": columns, "time": time, "circular": circular, "key": [], "missing": {}}
    return dataset.model_copy(update=update)


@dataclass
class _Names:
    """A table's columns. Finds them whatever their case and spacing, and notes absent ones."""

    known: list[str]
    problems: list[Problem]
    _exact: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self._exact = set(self.known)

    def matches(self, name: str) -> list[str]:
        if name in self._exact:
            return [name]
        return [known for known in self.known if folded(known) == folded(name)]

    def one(self, name: str, *key: str | int) -> str:
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        message = f"There is no column '{name}'. {choices(name, matches or self.known)}"
        self.problems.append(Problem(key, message))
        return name

    def each(self, names: list[str], *key: str | int) -> list[str]:
        return _unique(self.one(name, *key, at) for at, name in enumerate(names))

    def keys(self, mapping: dict[str, T], *key: str | int) -> dict[str, T]:
        return {self.one(name, *key, name): value for name, value in mapping.items()}


def _unique(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


def _with_roles(dataset: Dataset, names: _Names) -> Dataset:
    missing = dict(dataset.missing)
    everywhere = {EVERY_COLUMN: missing.pop(EVERY_COLUMN)} if EVERY_COLUMN in missing else {}
    update: dict[str, Any] = {
        "missing": everywhere | names.keys(missing, "missing"),
        "circular": names.keys(dataset.circular, "circular"),
        "geo": [
            Geo(lon=names.one(p.lon, "geo", at, "lon"), lat=names.one(p.lat, "geo", at, "lat"))
            for at, p in enumerate(dataset.geo)
        ],
        **{key: names.each(getattr(dataset, key), key) for key in ("group_by", "key")},
    }
    # With several aggregates, these two keys may also name the resampled columns.
    outputs = {
        output
        for name in (names.known if dataset.resample else [])
        for output in (dataset.resample.outputs(name) if dataset.resample else ())
    }
    either = _Names(_unique(names.known, sorted(outputs)), names.problems)
    update["exclude"] = either.each(dataset.exclude, "exclude")
    if dataset.columns is not None:
        update["columns"] = either.each(dataset.columns, "columns")
    if dataset.time:
        columns = names.each(dataset.time.columns, "time")
        update["time"] = dataset.time.model_copy(update={"columns": columns})
    return dataset.model_copy(update=update)


def _default_columns(
    snapshot: Snapshot, dataset: Dataset, remembered: Collection[str]
) -> list[str]:
    if dataset.columns is None:
        return measured_columns(snapshot, dataset, remembered)
    return [name for name in dataset.columns if name not in dataset.exclude]


def _with_aggregates(
    snapshot: Snapshot, dataset: Dataset, names: _Names, remembered: Collection[str]
) -> Dataset:
    """Every measured column is resampled, checked or not, so that the output loses none."""
    resample = dataset.resample
    assert resample
    numbers = {*(dataset.columns or []), *dataset.circular}
    if isinstance(resample.agg, dict):
        agg = names.keys(resample.agg, "resample", "agg")
        resample = resample.model_copy(update={"agg": agg})
        # The first, last and count of a column need no numbers, so text can have them.
        numbers |= {
            n for n in agg if set(resample.outputs(n).values()) - {"first", "last", "count"}
        }
    everything = dataset.model_copy(update={"columns": None, "exclude": []})
    numbers |= set(_default_columns(snapshot, everything, remembered))
    columns = [
        name
        for name in names.known
        if name not in dataset.coordinates and numbers & {name, *resample.outputs(name)}
    ]
    dataset = dataset.model_copy(update={"resample": resample, "columns": columns})
    outputs = resampled_names(dataset)
    for name in _unique(name for name in outputs if outputs.count(name) > 1):
        names.problems.append(Problem(("resample",), f"Two resampled columns would be '{name}'."))
    return dataset


def _checked_outputs(source: Dataset, chosen: list[str] | None) -> list[str]:
    """The resampled columns to check. Either they or their source may be named."""
    assert source.resample
    return [
        made
        for name in source.columns or []
        for made in source.resample.outputs(name)
        if (chosen is None or {name, made} & set(chosen)) and not {name, made} & set(source.exclude)
    ]


def _with_detectors(dataset: Dataset, columns: list[str], names: _Names) -> Dataset:
    """Binds the keys that speak of the checked table."""
    coordinates = dataset.coordinates
    columns = [name for name in columns if name not in coordinates]
    named = [
        None
        if detector.columns is None
        else names.each(detector.columns, "detectors", at, "columns")
        for at, detector in enumerate(dataset.detectors)
    ]
    extra = [n for own in named for n in own or [] if n not in columns and n not in coordinates]
    detectors = []
    for detector, own in zip(dataset.detectors, named, strict=True):
        if own is None and extra:  # another detector's own columns are not this one's
            own = columns + (coordinates if "points" in detector.judges else [])
        detectors.append(detector.model_copy(update={"columns": own}))
    accept = [
        rule.model_copy(
            update={
                "where": names.keys(rule.where, "accept", at, "where"),
                "columns": rule.columns
                and _whole_points(names.each(rule.columns, "accept", at, "columns"), dataset),
            }
        )
        for at, rule in enumerate(dataset.accept)
    ]
    clean = _bound_cleaning(dataset.clean, dataset.geo, names)
    report = dataset.report
    if report.columns:
        checked = _Names([*columns, *extra, *coordinates], names.problems)
        report = report.model_copy(
            update={"columns": checked.each(report.columns, "report", "columns")}
        )
    return dataset.model_copy(
        update={
            "columns": _unique(columns, extra),
            "detectors": detectors,
            "clean": clean,
            "accept": accept,
            "report": report,
        }
    )


def _whole_points(columns: list[str], dataset: Dataset) -> list[str]:
    return _unique(columns, *(p.columns for p in dataset.geo if set(p.columns) & set(columns)))


def _bound_cleaning(rules: Clean, points: list[Geo], names: _Names) -> Clean:
    if not rules.by_column:
        return rules
    by_column = names.keys(rules.by_column, "clean", "by_column")
    for pair in points:  # a point is cleaned as one
        for name in set(pair.columns) & set(by_column):
            by_column = dict.fromkeys(pair.columns, by_column[name]) | by_column
    return rules.model_copy(update={"by_column": by_column})


def _idle_detectors(dataset: Dataset) -> list[Problem]:
    """A detector with nothing to judge would pass any data."""
    problems = []
    for at, detector in enumerate(dataset.detectors):
        key: KeyPath = ("detectors", at)
        if detector.needs_time and dataset.time is None:
            problems.append(Problem(key, f"{detector.method} needs a time column. Set 'time'."))
        elif (
            not subjects(detector, dataset)
            and "times" not in detector.judges
            and not (isinstance(detector, Auto) and detector.columns is None)
        ):
            fix = (
                "needs coordinates. Name them under 'geo'"
                if detector.judges == {"points"}
                else "found no column of measured numbers. Name one under 'columns'"
            )
            problems.append(Problem(key, f"{detector.method} {fix}."))
    voters = sum(not detector.is_rule for detector in dataset.detectors)
    if isinstance(dataset.vote, int) and dataset.vote > max(voters, 1):
        problems.append(Problem(("vote",), f"{dataset.vote} votes, but only {voters} can be cast."))
    return problems
