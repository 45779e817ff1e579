"""Compares a batch with the dataset's earlier normal runs."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..model.summary import Drift, Shape
from ..model.wording import counted
from .departures import FEWEST, Comparison, Layout, departures


def compare(now: Shape, earlier: Sequence[Shape]) -> Drift:
    """`earlier` is oldest first. A change of columns needs one earlier run, the rest a few."""
    changes = list(changed_columns(now, earlier[-1])) if earlier else []
    if len(earlier) >= FEWEST:
        lines = pd.DataFrame(
            [{it[:3]: it[3] for it in shape.measures} for shape in (*earlier, now)]
        )
        values = lines.to_numpy(float)
        changes += [
            it.sentence
            for it in departures(Comparison(Layout(lines.columns), values[-1], values[:-1]))
        ]
    return drift_of(changes, counted(len(earlier), "earlier passing run"), len(earlier))


def drift_of(changes: list[str], history: str, count: int) -> Drift:
    if changes:
        message = f"The data differs from {history}. If that is right, run `outliers accept`."
        return Drift(state="drifted", message=message, changes=changes)
    if count >= FEWEST:
        return Drift(state="steady", message=f"The data is in line with {history}.")
    message = f"Too little history to judge drift: {history}, and {FEWEST} are needed."
    return Drift(state="learning", message=message)


def changed_columns(now: Shape, last: Shape) -> Iterator[str]:
    for name in now.types | last.types:
        before, after = last.types.get(name), now.types.get(name)
        if before is None:
            yield f"The column '{name}' was added."
        elif after is None:
            yield f"The column '{name}' was lost."
        elif before != after and "empty" not in (before, after):
            yield f"The column '{name}' changed type from {before} to {after}."
