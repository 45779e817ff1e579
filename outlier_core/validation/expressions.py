"""SQL expressions over one row's cells."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..io.cells import as_mask
from ..io.files import first_line
from ..model.arrays import Mask
from ..model.deadline import check_deadline
from ..model.errors import choices

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_BEYOND_THE_ROW = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window",
    "STAR": "*",
    "PARAMETER": "a parameter",
}


@dataclass(frozen=True)
class Expression:
    """Whatever is wrong with one raises a ValueError."""

    sql: str
    columns: list[str]

    @classmethod
    def parse(cls, text: str, names: Sequence[str], engine: "DuckDBPyConnection") -> "Expression":
        import duckdb

        try:
            duckdb.SQLExpression(text)  # which takes one expression, and nothing after it
        except duckdb.Error as error:
            raise ValueError(f"This is not one SQL expression: {_plain(error)}") from None
        sql = f"(\n{text}\n)"
        [(tree,)] = engine.execute("SELECT json_serialize_sql(?)", [f"SELECT {sql}"]).fetchall()
        if (tree := json.loads(tree))["error"]:
            raise ValueError(f"This is not one SQL expression: {tree['error_message']}.")
        nodes, known, columns = list(_nodes(tree)), {name.casefold(): name for name in names}, []
        for node in nodes:
            if what := _BEYOND_THE_ROW.get(node["class"]):
                raise ValueError(f"A rule sees only its row's cells, so it cannot use {what}.")
        is_bound = any(node["class"] == "LAMBDA" for node in nodes)
        for name in (node["column_names"][0] for node in nodes if node["class"] == "COLUMN_REF"):
            if name in names or name.casefold() in known:
                columns.append(name if name in names else known[name.casefold()])
            elif not is_bound and not name.lower().startswith(("current_", "localtime")):
                raise ValueError(f"There is no column '{name}'. {choices(name, names)}")
        if not columns:
            raise ValueError(
                "This names no column. Column names go in double quotes, and text in single ones."
            )
        return cls(sql, list(dict.fromkeys(columns)))

    def holds(self, cells: pa.Table, engine: "DuckDBPyConnection") -> Mask:
        import duckdb

        engine.register("cells", cells.select(self.columns))
        try:
            engine.execute(f"SELECT 1 FROM cells WHERE {self.sql} LIMIT 0")  # refuses aggregates
            answers = engine.sql(f"SELECT {self.sql} FROM cells").to_arrow_table().column(0)
        except duckdb.Error as error:
            check_deadline()
            if "cannot contain aggregates" in str(error):
                raise ValueError(
                    "A rule sees only its row's cells, so it cannot use an aggregate."
                ) from None
            raise ValueError(f"This cannot be worked out: {_plain(error)}") from None
        if not pa.types.is_boolean(answers.type):
            raise ValueError("This must be true or false for a row, like: price > 0.")
        return as_mask(answers.fill_null(True))


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for branch in (
        tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    ):
        yield from _nodes(branch)


def _plain(error: Exception) -> str:
    return first_line(error).split("Error: ", 1)[-1].rstrip(".") + "."
