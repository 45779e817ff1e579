"""Rules that a table already keeps, for `outliers init` to offer."""

from collections.abc import Iterator
from itertools import combinations, islice, permutations
from typing import Any

import numpy as np
import pandas as pd

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 20, 12, 8
_TRIAL_ROWS = 200


def kept_rules(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The most telling come first."""
    if len(frame) < _FEWEST_ROWS:
        return
    numbers = [it for it in frame.select_dtypes("number") if frame[it].nunique() > 2][
        :_MOST_COLUMNS
    ]
    values = {_quoted(it): frame[it].to_numpy(float, na_value=np.nan) for it in numbers}
    yield from _formulas(values)
    for early, late in permutations(
        frame.select_dtypes(["datetime", "datetimetz"]).columns[:_MOST_COLUMNS], 2
    ):
        if (
            frame[early].dtype == frame[late].dtype
            and (frame[late] > frame[early]).any()
            and not (frame[late] < frame[early]).any()
        ):
            yield {"expect": f"{_quoted(late)} >= {_quoted(early)}"}
    labels = [
        it
        for it in frame.select_dtypes(exclude="floating")
        if pd.api.types.is_scalar(frame[it].iloc[0])
    ]
    counts = frame[labels[:_MOST_COLUMNS]].nunique()
    unique = [[it] for it in counts.index[counts == len(frame)]]
    pairs = (
        list(it) for it in combinations(counts.index, 2) if counts[list(it)].prod() >= len(frame)
    )
    for columns in unique[:2] or islice((it for it in pairs if not frame.duplicated(it).any()), 1):
        yield {"unique": columns}
    for name in counts.index[(counts > 1) & (counts <= min(_MOST_VALUES, len(frame) / 10))]:
        if pd.api.types.is_string_dtype(frame[name]) and frame[name].str.len().max() < 30:
            texts = (
                "'" + it.replace("'", "''") + "'" for it in sorted(frame[name].dropna().unique())
            )
            yield {"expect": f"{_quoted(name)} IN ({', '.join(texts)})"}
    yield from ({"expect": f"{name} >= 0"} for name, it in values.items() if not (it < 0).any())
    for name in frame.columns[:_MOST_COLUMNS]:
        if frame[name].notna().all() and not (frame[name].astype(str).str.strip() == "").any():
            yield {"column": name, "filled": 1}


def _formulas(values: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    for total in values:
        for one, other in combinations((it for it in values if it != total), 2):
            for sign, formula in (("+", np.add), ("*", np.multiply)):
                offs = (
                    np.abs(values[total][:rows] - formula(values[one][:rows], values[other][:rows]))
                    for rows in (_TRIAL_ROWS, None)
                )
                is_large = np.nanmedian(np.abs(values[total][:_TRIAL_ROWS])) > 1
                if is_large and all(
                    (off < 0.01).mean() > 0.5 and not (off >= 0.01).any() for off in offs
                ):
                    yield {"expect": f"abs({total} - ({one} {sign} {other})) < 0.01"}


def _quoted(name: str) -> str:
    """Even a plain name may be a word of SQL, such as `order`."""
    return '"' + name.replace('"', '""') + '"'
