"""Writes findings for spreadsheets and for maps."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Geo
from ..model.results import FINDING_COLUMNS
from .cells import TEXT_MARK, as_text, flat, is_text
from .formats.delimited_writer import write_delimited
from .numbers import spell_numbers
from .snapshot import BATCH_ROWS, Dialect

_COMPUTED = ("score", "expected", "lower", "upper", "new_value")
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*([eE][-+]?\d+)?|inf)$"


def write_findings(findings: pd.DataFrame, path: Path) -> None:
    starts = range(0, max(len(findings), 1), BATCH_ROWS)
    batches = (_for_spreadsheets(findings.iloc[at : at + BATCH_ROWS]) for at in starts)
    with path.open("wb") as stream:
        write_delimited(batches, stream, Dialect("csv", ".csv"))


def write_findings_geojson(findings: pd.DataFrame, points: list[Geo], path: Path) -> None:
    """A feature for each flagged point and detector. One with no place on Earth has no geometry."""
    features = (feature for pair in points for feature in _features(findings, pair))
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        file.writelines(f"{',' * (at > 0)}\n{feature}" for at, feature in enumerate(features))
        file.write("\n]}\n")


def _for_spreadsheets(findings: pd.DataFrame) -> pa.RecordBatch:
    columns = {name: flat(pa.array(findings[name])) for name in FINDING_COLUMNS}
    columns["row"] = columns["row"].cast(pa.int64())
    for name in _COMPUTED:
        columns[name] = spell_numbers(findings[name].to_numpy(float))
    text = (
        as_text(pa.array(findings["text"]))
        if "text" in findings
        else pa.nulls(len(findings), pa.string())
    )
    columns["value"] = pc.coalesce(
        pc.if_else(pc.equal(text, ""), None, text), as_text(columns["value"])
    )
    return pa.record_batch(
        {n: c if n in _COMPUTED else _no_formulas(c) for n, c in columns.items()}
    )


def _no_formulas(cells: pa.Array) -> pa.Array:
    if not is_text(cells.type):
        return cells
    text = as_text(cells)
    starts = pc.utf8_slice_codeunits(pc.ascii_ltrim(text, " \n"), 0, 1)
    risky = pc.is_in(starts, pa.array(list("=+-@\t\r")))
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _PLAIN_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise(TEXT_MARK, text, ""), text)


def _features(findings: pd.DataFrame, pair: Geo) -> Iterator[str]:
    lines = findings[findings["column"].isin(pair.columns)]
    shared = ["row", "key", "time", "group", "detector", "cause", "reason", "action"]
    point = lines.groupby(["row", "key", "detector"], dropna=False, sort=False).ngroup()
    found = lines[shared][~point.duplicated().to_numpy()].set_axis(point.unique())
    found["time"] = as_text(pa.array(found["time"])).to_numpy(zero_copy_only=False)
    found["columns"] = ", ".join(pair.columns)
    for axis, name in zip(("lon", "lat"), pair.columns, strict=True):
        own = (lines["column"] == name).to_numpy()
        numbers = lines[own][["value", "new_value"]].groupby(point.to_numpy()[own]).first()
        found[axis], found[f"new_{axis}"] = numbers["value"], numbers["new_value"]
    on_earth = found["lon"].between(-180, 360) & (found["lat"].abs() <= 90)
    lons = np.where(found["lon"] > 180, found["lon"] - 360, found["lon"]).tolist()
    properties = found.to_json(orient="records", lines=True, force_ascii=False).split("\n")
    for text, lon, lat, is_placed in zip(properties, lons, found["lat"], on_earth, strict=False):
        geometry = json.dumps({"type": "Point", "coordinates": [lon, lat]} if is_placed else None)
        yield f'{{"type": "Feature", "geometry": {geometry}, "properties": {text}}}'
