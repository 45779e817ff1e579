"""The `schema:` key's own rules, as a pandera schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.compute as pc

from ..config.checks import ColumnRules
from ..config.dataset import Dataset
from ..config.source import Time
from ..io.cells import as_mask, is_text, trimmed
from ..io.numbers import parse_numbers
from ..io.snapshot import Dialect
from ..io.times import parse_times
from ..model.arrays import NO_TIME, Floats, Ints, Mask, distinct
from ..model.summary import Check
from ..model.table import Times
from ..stages.decide import holds
from .lazily import EXAMPLES, failure_cases, outcome

_TRUE = pandera.Check.eq(True)
_BOOLEANS = pa.array(["true", "false", "yes", "no", "t", "f", "y", "n", "1", "0"])


def needs_whole_column(rules: ColumnRules) -> bool:
    """Repeats span batches, and so does the evidence for a date format."""
    return rules.unique or _kind(rules) == "datetime"


def check_rules(
    cells: pa.Table, rows: Ints, rules: dict[str, ColumnRules], dataset: Dataset, dialect: Dialect
) -> list[Check]:
    """A result for each rule on these cleaned cells, whose numbers in the source are `rows`."""
    # Rules read a column in different ways, as text or numbers, so each gets its own view of it.
    tests = {
        f"{name}: {test.rule}": (name, test)
        for name, own in rules.items()
        for test in _Cells(name, cells[name], own, dataset, dialect).tests()
    }
    if not tests:
        return []
    frame = pd.DataFrame({label: test.view for label, (_, test) in tests.items()}, copy=False)
    schema = pandera.DataFrameSchema({label: test.column for label, (_, test) in tests.items()})
    failures = failure_cases(schema, frame)
    results = []
    for label, (name, test) in tests.items():
        failed = distinct(failures["index"][failures["column"] == label].to_numpy(int))
        examples = (f"row {rows[at]}: {_shown(cells[name][at])}" for at in failed[:EXAMPLES])
        results.append(outcome(label, f"{name} must {test.wording}.", len(failed), examples))
    return results


def _shown(cell: pa.Scalar) -> str:
    return str(cell.as_py())[:80] if cell.is_valid and cell.as_py() != "" else "missing"


def _kind(rules: ColumnRules) -> str | None:
    bounds = [bound for bound in (rules.min, rules.max) if bound is not None]
    if any(isinstance(bound, datetime) for bound in bounds):
        return "datetime"
    return rules.type or ("float" if bounds else None)


@dataclass
class _Test:
    rule: str
    wording: str
    view: object
    column: pandera.Column


@dataclass
class _Cells:
    name: str
    cells: pa.ChunkedArray
    rules: ColumnRules
    dataset: Dataset
    dialect: Dialect

    def tests(self) -> Iterator[_Test]:
        rules, kind = self.rules, _kind(self.rules)

        def each(rule: str, wording: str, passed: Mask) -> _Test:
            return _Test(rule, wording, passed | self.missing, pandera.Column(checks=_TRUE))

        if kind:
            wording, passed = self._of_kind(kind)
            yield each(f"type {kind}", wording, passed)
        if not rules.nullable:
            view = np.where(self.missing, np.nan, 0)
            yield _Test("not nullable", "not be missing", view, pandera.Column(nullable=False))
        for rule, bound, check, words in (
            ("min", rules.min, pandera.Check.ge, "at least"),
            ("max", rules.max, pandera.Check.le, "at most"),
        ):
            if bound is not None:
                limit = self.times[0].moment(bound) if isinstance(bound, datetime) else bound
                shown = str(bound) if isinstance(bound, datetime) else f"{bound:.15g}"
                column = pandera.Column(checks=check(limit), nullable=True)
                yield _Test(f"{rule} {shown}", f"be {words} {shown}", self._ordered(bound), column)
        if rules.allowed is not None:
            wording = f"be one of {', '.join(rules.allowed[:20])}"
            yield each("in", wording, holds(self.cells, rules.allowed))
        if rules.matches:
            pattern = re.compile(rules.matches)
            codes, texts = pd.factorize(self.texts.to_pandas())
            matching = np.array([bool(pattern.fullmatch(text)) for text in texts], bool)
            yield each("matches", f"match {rules.matches}", matching[codes])
        if rules.unique:
            # Missing cells are no repeats of each other, so each gets a code of its own.
            codes = pd.factorize(self.cells.to_pandas(types_mapper=pd.ArrowDtype))[0]
            view = np.where(self.missing, -1 - np.arange(len(codes)), codes)
            yield _Test("unique", "not repeat", view, pandera.Column(unique=True))

    def _ordered(self, bound: float | datetime) -> Floats:
        if isinstance(bound, datetime):
            return np.where(self.times[0].utc == NO_TIME, np.nan, self.times[0].utc)
        return self.numbers[0]

    def _of_kind(self, kind: str) -> tuple[str, Mask]:
        match kind:
            case "int":
                return "be a whole number", self.numbers[0] % 1 == 0
            case "float":
                return "be a number", ~self.numbers[1]
            case "datetime":
                return "be a time", ~self.times[1]
            case "bool":
                return "be true or false", as_mask(pc.is_in(pc.utf8_lower(self.texts), _BOOLEANS))
        return "be text", np.full(len(self.cells), is_text(self.cells.type))

    @cached_property
    def texts(self) -> pa.Array:
        return trimmed(self.cells).fill_null("")

    @cached_property
    def numbers(self) -> tuple[Floats, Mask]:
        return parse_numbers(self.cells, self.dialect)

    @cached_property
    def times(self) -> tuple[Times, Mask]:
        spec = self.dataset.time
        if spec is None or spec.columns != [self.name]:
            spec = Time(columns=[self.name])
        return parse_times(pa.table({self.name: self.cells}), spec, self.dialect)

    @cached_property
    def missing(self) -> Mask:
        """`NA` is missing among numbers, but a country among text."""
        checked = self.dataset.numbers
        if self.name in checked or _kind(self.rules) in ("int", "float"):
            return np.isnan(self.numbers[0]) & ~self.numbers[1]
        if _kind(self.rules) == "datetime":
            return np.equal(self.times[0].utc, NO_TIME) & ~self.times[1]
        if is_text(self.cells.type):
            return np.asarray(pc.equal(self.texts, ""))
        return np.asarray(self.cells.is_null(nan_is_null=True))
