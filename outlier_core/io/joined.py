"""Several files as one table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..model.arrays import Ints
from ..model.errors import OutlierError
from .mixed import is_mixed, mixed_field, spell
from .snapshot import Marked, Snapshot


class JoinedSnapshot(Snapshot):
    """Columns are matched by name, in any order or case. A file that lacks one has it missing."""

    def __init__(self, parts: Sequence[tuple[str, Snapshot]]) -> None:
        spellings: dict[str, str] = {}
        self.parts = []
        for name, part in parts:
            own = {column.casefold(): column for column in part.schema.names}
            if spellings and own and not spellings.keys() & own:
                raise OutlierError(f"{name} has none of the columns of {parts[0][0]}.")
            spellings = own | spellings
            clash = len(own) < len(part.schema)
            names = {c if clash else spellings[c.casefold()]: c for c in part.schema.names}
            self.parts.append((name, part, names))
        self.schema = common_schema(
            [
                pa.schema(part.schema.field(own).with_name(name) for name, own in names.items())
                for _, part, names in self.parts
            ]
        )
        self.dialect = parts[0][1].dialect
        if len({part.dialect.encoding for _, part in parts}) > 1:
            self.dialect = replace(self.dialect, encoding="utf-8")
        records = [record for _, part in parts for record in part.dialect.envelope.records]
        is_alike = all(own == name for _, _, names in self.parts for name, own in names.items())
        is_alike &= "json" in self.dialect.format  # other records belong to their own document
        envelope = replace(self.dialect.envelope, records=records if is_alike else ())
        self.dialect = replace(self.dialect, envelope=envelope)
        self.notes = list(dict.fromkeys(note for _, part in parts for note in part.notes))[:10]
        self.warnings = list(dict.fromkeys(text for _, part in parts for text in part.warnings))

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self.marked_batches(columns))

    def marked_batches(self, columns: Sequence[str] | None) -> Iterator[Marked]:
        schema = self.fields(columns)
        for _, part, names in self.parts:
            present = [name for name in schema.names if name in names]
            for batch, faults in part.marked_batches([names[name] for name in present]):
                named = batch.rename_columns(present) if present else batch
                yield conform(named, schema, self.dialect.decimal), faults

    def places(self, rows: Ints) -> list[str]:
        places = np.empty(len(rows), object)
        owners = np.searchsorted(self._starts, rows, side="right") - 1
        for owner in np.unique(owners):
            name, part, _ = self.parts[owner]
            found = part.places(rows[owners == owner] - self._starts[owner])
            places[owners == owner] = [f"{place} of {name}" for place in found]
        return list(places)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(sum(map(len, part.batches([]))) for _, part, _ in self.parts[:-1])])


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column, in a type that holds its cells from all the tables."""
    if all(schema.equals(schemas[0], check_metadata=True) for schema in schemas):
        return schemas[0]
    versions: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            versions.setdefault(field.name, []).append(field.with_nullable(True))
    return pa.schema(map(_common_field, versions.values()))


def conform(batch: pa.RecordBatch, schema: pa.Schema, decimal: str = ".") -> pa.RecordBatch:
    """The batch with the columns and types of a common schema."""
    if not len(schema):
        return batch.select([])
    columns = []
    for field in schema:
        if (at := batch.schema.get_field_index(field.name)) < 0:
            columns.append(pa.nulls(len(batch), field.type))
        elif is_mixed(field) and not is_mixed(batch.schema.field(at)):
            columns.append(spell(batch.column(at).to_pylist(), decimal))
        else:
            columns.append(batch.column(at).cast(field.type))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _common_field(versions: list[pa.Field]) -> pa.Field:
    first = versions[0]
    if not any(map(is_mixed, versions)):
        schemas = [pa.schema([field]) for field in versions]
        with suppress(pa.ArrowException):
            return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    mixed = mixed_field(first.name)
    return mixed.with_metadata((first.metadata or {}) | mixed.metadata)
