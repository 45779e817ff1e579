"""Writes findings for spreadsheets and for maps."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Geo
from ..model.arrays import Texts
from ..model.finding import FINDING_COLUMNS, Findings, among, spell_ids
from .cells import TEXT_MARK, as_text, is_text
from .formats.delimited_writer import write_delimited
from .numbers import spell_numbers
from .snapshot import BATCH_ROWS, Dialect

PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*([eE][-+]?\d+)?|inf)$"


def write_findings(findings: Findings, path: Path) -> None:
    starts = range(0, max(len(findings), 1), BATCH_ROWS)
    batches = (_for_spreadsheets(findings[at : at + BATCH_ROWS]) for at in starts)
    with path.open("wb") as stream:
        write_delimited(batches, stream, Dialect("csv", ".csv"))


def write_findings_geojson(findings: Findings, points: list[Geo], path: Path) -> None:
    """A feature for each flagged point and detector. One with no place on Earth has no geometry."""
    features = (
        feature
        for pair in points
        for feature in _features(findings[among(findings.column, pair.columns)], pair)
    )
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        file.writelines(f"{',' * (at > 0)}\n{feature}" for at, feature in enumerate(features))
        file.write("\n]}\n")


def _for_spreadsheets(found: Findings) -> pa.RecordBatch:
    def or_text(texts: Texts, numbers: pa.Array) -> pa.Array:
        return pc.coalesce(pa.array(texts, pa.string(), mask=texts == ""), numbers)

    respelt = np.where(found.action == "expected", found.expected_text, "")
    columns = {name: spell_numbers(getattr(found, name)) for name in ("score", "lower", "upper")}
    columns |= {
        "row": pa.array(found.row, mask=~found.in_table),
        "time": pa.array(found.stamps),
        "value": or_text(found.text, as_text(pa.array(found.value, from_pandas=True))),
        "expected": or_text(found.expected_text, spell_numbers(found.expected)),
        "new_value": or_text(respelt, spell_numbers(found.new_value)),
        "id": pa.array(spell_ids(found.id, "v"), pa.string()),
        "episode": pa.array(spell_ids(found.episode, "e"), pa.string()),
    }
    columns |= {
        n: pa.array(getattr(found, n), pa.string()) for n in FINDING_COLUMNS if n not in columns
    }
    return pa.record_batch({name: _no_formulas(columns[name]) for name in FINDING_COLUMNS})


def _no_formulas(cells: pa.Array) -> pa.Array:
    if not is_text(cells.type):
        return cells
    text = as_text(cells)
    starts = pc.utf8_slice_codeunits(pc.ascii_ltrim(text, " \n"), 0, 1)
    risky = pc.is_in(starts, pa.array(list("=+-@\t\r")))
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, PLAIN_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise(TEXT_MARK, text, ""), text)


def _features(findings: Findings, pair: Geo) -> Iterator[str]:
    lines = findings.to_frame().assign(value=findings.value)
    shared = ["row", "key", "time", "group", "detector", "cause", "reason", "action", "grade"]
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
