"""The `rules:` key, as pandera checks on the source's rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..config.rules import Members, Rule
from ..inference.names import folded
from ..io.cells import as_mask, comparable, flat, is_number, is_text, trimmed
from ..io.sandbox import sandbox
from ..io.scratch import scratch_folder
from ..io.snapshot import Snapshot, TableSnapshot
from ..io.sources import open_source
from ..model.arrays import Ints, Mask, mask_of
from ..model.errors import ConfigError, Problem, choices
from ..model.finding import Findings
from ..stages.duplicates import repeats
from ..stages.frame import with_dates
from .engine import failure_cases, pandera
from .expressions import Expression

_TRIAL_ROWS = 2000


@dataclass(frozen=True)
class BoundRule:
    """A rule that is matched to the source's columns."""

    rule: Rule
    columns: list[str]
    expression: Expression | None = None
    members: pa.Array | None = None


def bind_rules(snapshot: Snapshot, dataset: Dataset) -> list[BoundRule]:
    """Or a ConfigError with every rule that cannot work. Expressions are tried on a few rows."""
    bound, problems, names = [], [], snapshot.schema.names
    head = TableSnapshot(pa.table(snapshot.head(_TRIAL_ROWS)), snapshot.dialect)
    with sandbox() as engine:
        for at, rule in enumerate(dataset.rules):
            try:
                if rule.expect:
                    with _about(at, "expect"):
                        expression = Expression.parse(rule.expect, names, engine)
                        cells = with_dates(head, dataset, expression.columns)
                        # A column that starts empty has not shown its type yet.
                        if all(it.null_count < len(it) for it in cells.columns):
                            expression.holds(cells, engine)
                    bound.append(BoundRule(rule, expression.columns, expression))
                    continue
                with _about(at, "unique" if rule.unique else "column"):
                    columns = [_column(it, names) for it in rule.unique or [str(rule.column)]]
                with _about(at, "in"):
                    bound.append(
                        BoundRule(rule, columns, members=rule.among and _members(rule.among))
                    )
            except ConfigError as error:
                problems += error.problems
    if problems:
        raise ConfigError(*problems)
    return bound


def check_rules(rules: list[BoundRule], snapshot: Snapshot, dataset: Dataset) -> Findings:
    """A finding for each rule and breaking row."""
    names = list(dict.fromkeys(name for it in rules for name in it.columns))
    cells = snapshot.to_table(names)
    used = list(dict.fromkeys(name for it in rules if it.expression for name in it.columns))
    typed = with_dates(TableSnapshot(cells, snapshot.dialect), dataset, used)
    rows, found = pd.DataFrame(index=pd.RangeIndex(len(cells))), []
    rows["row"] = rows.index
    for it, holds in zip(rules, _evaluated(rules, cells, typed, dataset), strict=True):
        check = pandera.Check(partial(_answers, holds), name=it.rule.title)
        schema = pandera.DataFrameSchema({"row": pandera.Column(checks=check)})
        own = _findings(it, failure_cases(schema, rows)["index"].to_numpy(np.int64), cells, typed)
        is_rejected = it.rule.on_fail == "reject" and len(own) > it.rule.allowed_share * len(cells)
        found.append(own.changed(np.arange(len(own) * is_rejected), action="drop"))
    return Findings.joined(found)


def _evaluated(
    rules: list[BoundRule], cells: pa.Table, typed: pa.Table, dataset: Dataset
) -> list[Mask]:
    """Where each rule holds. The expressions share one engine, and the others run beside it."""
    zones = [
        zone
        for field in typed.schema
        if (zone := getattr(field.type, "tz", "") or "")[:1].isalpha()
    ]
    with ThreadPoolExecutor(2) as pool:
        others = {
            at: pool.submit(copy_context().run, _holds, it, cells, dataset)
            for at, it in enumerate(rules)
            if not it.expression
        }
        answers = {}
        with sandbox(*zones[:1]) as engine:
            for at, it in enumerate(rules):
                if it.expression:
                    with _about(at, "expect"):
                        answers[at] = it.expression.holds(typed, engine)
    return [others[at].result() if at in others else answers[at] for at in range(len(rules))]


def _answers(holds: Mask, rows: pd.Series) -> pd.Series:
    return pd.Series(holds, rows.index, copy=False)


def _holds(bound: BoundRule, cells: pa.Table, dataset: Dataset) -> Mask:
    if bound.rule.unique:
        return ~mask_of(repeats(cells.select(bound.columns))[0], len(cells))
    [name] = bound.columns
    column = flat(cells[name])
    is_blank = as_mask(column.is_null(nan_is_null=True))
    codes = pa.array(dataset.missing_codes(name), pa.string())
    if bound.members is None and not (len(codes) or name in dataset.numbers):
        return ~(
            is_blank | as_mask(pc.equal(trimmed(column), "")) if is_text(column.type) else is_blank
        )
    coded = column.dictionary_encode("encode")
    values = comparable(coded.dictionary, column.type)
    blanks = pa.concat_arrays(
        [
            comparable(codes, column.type),
            pa.array(["", *["NA", "NaN", "nan"] * (name in dataset.numbers)]),
        ]
    )
    is_blank = is_blank | as_mask(pc.is_in(values, blanks))[np.asarray(coded.indices)]
    if bound.members is None:
        return np.asarray(~is_blank)
    return np.asarray(
        is_blank | as_mask(pc.is_in(values, bound.members))[np.asarray(coded.indices)]
    )


def _findings(bound: BoundRule, rows: Ints, cells: pa.Table, typed: pa.Table) -> Findings:
    rule, parts = bound.rule, []
    for name in bound.columns:
        text = pc.utf8_slice_codeunits(trimmed(cells[name].take(rows)), 0, 80).fill_null("")
        parts += [f"{name} is ", pc.if_else(pc.equal(text, ""), "missing", text), ", "]
    reasons = pc.binary_join_element_wise(f"{rule.requirement}, but ", *parts[:-1], ".", "")
    about: dict[str, object] = {}
    if len(bound.columns) == 1:
        own = flat((typed if bound.expression else cells)[name].take(rows))
        about = {"column": name, "text": np.asarray(text)}
        if is_number(own.type):
            about = {"column": name, "value": np.asarray(own.cast(pa.float64(), safe=False))}
    return Findings.of(rows, detector=rule.title, cause="rule", reason=np.asarray(reasons), **about)


def _members(members: Members) -> pa.Array:
    with scratch_folder() as spool:
        snapshot = open_source(members.source, spool)
        name = _column(members.column, snapshot.schema.names)
        cells = snapshot.to_table([name])[name]
        return comparable(flat(cells).unique(), cells.type)


def _column(name: str, names: list[str]) -> str:
    if not (
        same := [it for it in names if it == name]
        or [it for it in names if folded(it) == folded(name)]
    ):
        raise ValueError(f"There is no column '{name}'. {choices(name, names)}")
    return same[0]


@contextmanager
def _about(rule: int, key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConfigError(Problem(("rules", rule, key), str(error))) from None
