"""The `schema:` key's own rules, as pandera checks on the output."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.checks import ColumnRules
from ..config.dataset import Dataset
from ..config.source import Time
from ..io.cells import as_mask, as_text, comparable, flat, is_text, trimmed
from ..io.mixed import unmarked
from ..io.numbers import parse_numbers
from ..io.snapshot import Dialect
from ..io.times import parse_times
from ..model.arrays import Ints, Mask, distinct
from ..model.table import Codes
from ..model.wording import listed
from .engine import Validation, failure_cases, pandera

_BOOLEANS = ["true", "false", "yes", "no", "t", "f", "y", "n", "1", "0"]


def needs_whole_column(rules: ColumnRules) -> bool:
    """Repeats span batches, and so does the evidence for a date format."""
    return rules.unique or _kind(rules) == "datetime"


def validate_columns(
    output: pa.Table,
    rows: Ints,
    rules: dict[str, ColumnRules],
    dataset: Dataset,
    dialect: Dialect,
    codes: Sequence[Codes] = (),
) -> list[Validation]:
    """A result for each rule on these cells of the output, whose source rows are `rows`."""
    results = []
    for name, own in rules.items():
        cells = unmarked(output.schema.field(name), flat(output[name]))
        read_as = {t: n for it in codes if it.column == name for t, n in it.read_as.items()}
        column = _Column(name, cells, own, dataset, dialect.of(name), read_as)
        for rule in column.pandera_rules():
            failures = failure_cases(
                pandera.DataFrameSchema({name: rule.schema}), rule.cells.to_frame(name)
            )
            at = distinct(failures["index"].dropna().to_numpy(np.int64))
            shown = [text[:80] or "missing" for text in column.text.take(at).to_pylist()]
            requirement = f"{name} must {rule.wording}."
            results.append(Validation(f"{name}: {rule.name}", requirement, name, rows[at], shown))
    return results


def _kind(rules: ColumnRules) -> str | None:
    bounds = [bound for bound in (rules.min, rules.max) if bound is not None]
    if any(isinstance(bound, datetime) for bound in bounds):
        return "datetime"
    return rules.type or ("float" if bounds else None)


class _Rule(NamedTuple):
    name: str
    wording: str
    cells: pd.Series
    schema: pandera.Column


@dataclass
class _Column:
    """A column of the output, as a program that reads it would type it."""

    name: str
    cells: pa.Array
    rules: ColumnRules
    dataset: Dataset
    dialect: Dialect
    codes: dict[str, float]

    def pandera_rules(self) -> Iterator[_Rule]:
        rules, kind = self.rules, _kind(self.rules)

        def checked(name: str, wording: str, cells: pd.Series, check: Any) -> _Rule:
            return _Rule(name, wording, cells, pandera.Column(checks=check, nullable=True))

        if kind:
            yield self._type_rule(kind)
        if not rules.nullable:
            cells = pd.Series(
                pd.arrays.ArrowExtensionArray(pc.if_else(self.missing, None, self.cells))
            )
            yield _Rule("not nullable", "not be missing", cells, pandera.Column(nullable=False))
        for name, bound, check, words in (
            ("min", rules.min, pandera.Check.ge, "at least"),
            ("max", rules.max, pandera.Check.le, "at most"),
        ):
            if isinstance(bound, datetime):
                limit = np.datetime64(self._times[0].moment(bound), "us")
                yield checked(
                    f"{name} {bound}",
                    f"be {words} {bound}",
                    self._typed("datetime"),
                    check(pd.Timestamp(limit)),
                )
            elif bound is not None:
                yield checked(
                    f"{name} {bound:.15g}",
                    f"be {words} {bound:.15g}",
                    self._typed("float"),
                    check(bound),
                )
        if rules.allowed is not None:
            allowed = comparable(pa.array(rules.allowed, pa.string()), self.cells.type).to_pylist()
            cells = self._filled(comparable(self.cells, self.cells.type))
            yield checked(
                "in",
                f"be one of {listed(rules.allowed, 20, 'or')}",
                cells,
                pandera.Check.isin(allowed),
            )
        if rules.matches:
            flags, body = re.findall(r"(?s)^((?:\(\?[a-zA-Z]+\))*)(.*)", rules.matches)[0]
            whole = pandera.Check.str_matches(rf"{flags}(?:{body})\Z")
            yield checked("matches", f"match {rules.matches}", self._filled(self.text), whole)
        if rules.unique:
            cells = pd.Series(pd.arrays.ArrowExtensionArray(self.cells))[~self.missing]
            yield _Rule("unique", "not repeat", cells, pandera.Column(unique=True))

    def _type_rule(self, kind: str) -> _Rule:
        if kind == "bool":
            cells, check = self._filled(pc.utf8_lower(self.text)), pandera.Check.isin(_BOOLEANS)
            return _Rule("type bool", "be true or false", cells, pandera.Column(checks=check))
        # A cell that cannot be read in the type is null in it.
        cells = self._typed(kind)[~self.missing]
        wording = {
            "int": "a whole number",
            "float": "a number",
            "datetime": "a time",
            "str": "text",
        }
        checks = [pandera.Check(lambda numbers: numbers % 1 == 0)] if kind == "int" else []
        return _Rule(
            f"type {kind}",
            f"be {wording[kind]}",
            cells,
            pandera.Column(checks=checks, nullable=False),
        )

    def _typed(self, kind: str) -> pd.Series:
        if kind == "datetime":
            return pd.Series(self._times[0].utc.view("datetime64[us]"))
        if kind == "str":
            return (
                self.text if is_text(self.cells.type) else pa.nulls(len(self.cells))
            ).to_pandas()
        return pd.Series(self._numbers[0], copy=False)

    def _filled(self, text: pa.Array) -> pd.Series:
        """As categories, so that each distinct text is tested once, by Python's own patterns."""
        coded = text.dictionary_encode()
        categories = pd.Index(coded.dictionary.to_pylist(), object)
        return pd.Series(pd.Categorical.from_codes(coded.indices, categories))[~self.missing]

    @cached_property
    def text(self) -> pa.Array:
        return trimmed(self.cells).fill_null("")

    @cached_property
    def missing(self) -> Mask:
        """`NA` is missing among numbers, but a country among text."""
        if self.name in self.dataset.numbers or _kind(self.rules) in ("int", "float"):
            return np.asarray(np.isnan(self._numbers[0]) & ~self._numbers[1])
        if _kind(self.rules) == "datetime":
            return np.asarray(self._typed("datetime").isna() & ~self._times[1])
        if is_text(self.cells.type):
            return as_mask(pc.equal(self.text, ""))
        return as_mask(self.cells.is_null(nan_is_null=True))

    @cached_property
    def _numbers(self) -> Any:
        values, invalid = parse_numbers(self.cells, self.dialect)
        # A code is written as text, so it has no place in a column of a stated type.
        if self.codes and not self.rules.type:
            text = as_text(self.cells).to_pandas()
            is_code = text.isin(self.codes).to_numpy()
            return np.where(is_code, text.map(self.codes), values), invalid & ~is_code
        return values, invalid

    @cached_property
    def _times(self) -> Any:
        spec = self.dataset.time
        if spec is None or spec.columns != [self.name]:
            spec = Time(columns=[self.name])
        return parse_times(pa.table({self.name: self.cells}), spec, self.dialect)
