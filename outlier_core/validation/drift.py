"""Compares a run with the dataset's earlier passing runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import median

from ..model.summary import ColumnShape, Drift, Shape
from ..model.wording import counted

FEWEST_RUNS = 3
BASELINE_RUNS = 30
_NOISE_WIDTHS = 6


def compare(now: Shape, baseline: Sequence[tuple[Shape, bool]]) -> Drift:
    """`earlier` is oldest first. A change of columns needs one earlier run, the rest a few."""
    earlier = [shape for shape, _ in baseline]
    for at in [at for at, (_, is_accepted) in enumerate(baseline) if is_accepted][-1:]:
        earlier = [earlier[at]] * FEWEST_RUNS + earlier[at + 1 :]
    changes = list(_columns(now, earlier[-1])) if earlier else []
    enough = len(earlier) >= FEWEST_RUNS
    if enough:
        changes += [*_rows(now, earlier), *_silent_groups(now, earlier)]
        for name, column in now.columns.items():
            past = [shape.columns[name] for shape in earlier if name in shape.columns]
            if len(past) >= FEWEST_RUNS and now.rows:
                changes += _column(name, column, past, now.rows)
    runs = counted(len(earlier), "earlier passing run")
    if changes:
        message = f"The data differs from {runs}. If that is right, run `outliers accept`."
        return Drift(state="drifted", message=message, changes=changes)
    if enough:
        return Drift(state="steady", message=f"The data is in line with {runs}.")
    message = f"Too little history to judge drift: {runs}, and {FEWEST_RUNS} are needed."
    return Drift(state="learning", message=message)


def _departs(
    value: float, past: Sequence[float], floor: float, scale: Callable[[float], float] = float
) -> bool:
    """Whether the value is unlike the usual level, the trend, and any level that recurs.

    Distances are measured after `scale`, and one under `floor` never counts.
    """
    steps = [after - before for before, after in pairwise(past)]
    wobble = [scale(after) - scale(before) for before, after in pairwise(past)]
    noise = 1.05 * median(abs(step - median(wobble)) for step in wobble)
    tolerance = max(floor, _NOISE_WIDTHS * noise)

    def near(level: float) -> bool:
        return abs(scale(value) - scale(level)) <= tolerance

    # Carried forward from each of the last three runs, so that one odd run cannot set the trend.
    trend = median(level + median(steps) * age for age, level in enumerate(past[:-4:-1], 1))
    recurs = sum(map(near, past)) >= max(2, len(past) // 5)  # such as quiet weekends
    return not (near(median(past)) or near(trend) or recurs)


def _rows(now: Shape, earlier: Sequence[Shape]) -> Iterator[str]:
    past = [shape.rows for shape in earlier]
    floor = max(math.log(1.5), 4 / math.sqrt(median(past) + 1))
    if _departs(now.rows, past, floor, lambda rows: math.log(max(rows, 0) + 1)):
        yield f"The row count is {now.rows:,}, against {median(past):,.0f} before."


def _column(name: str, now: ColumnShape, past: Sequence[ColumnShape], rows: int) -> Iterator[str]:
    missing = [shape.missing_share for shape in past]
    chance = 4 * math.sqrt((median(missing) * (1 - median(missing)) + 1 / rows) / rows)
    if _departs(now.missing_share, missing, max(0.1, chance)):
        yield f"'{name}' is {now.missing_share:.0%} missing, against {median(missing):.0%} before."
    medians = [shape.median for shape in past if shape.median is not None]
    spreads = [shape.spread for shape in past if shape.spread is not None]
    if now.median is None or now.spread is None or len(medians) < FEWEST_RUNS:
        return
    chance = 4 / math.sqrt(rows * (1 - now.missing_share))
    floor = (1 + chance) * median(spreads) or 0.1 * abs(median(medians)) or max(spreads)
    if _departs(now.median, medians, floor):
        yield f"The median of '{name}' is {now.median:,.6g}, against {median(medians):,.6g} before."
    # A column that is often flat, like rain, has no usual spread to depart from.
    if min(spreads) > 0 and _departs(
        now.spread, spreads, math.log(1.7) + 1.5 * chance, lambda s: math.log(max(s, 1e-300))
    ):
        yield f"The spread of '{name}' is {now.spread:,.4g}, against {median(spreads):,.4g} before."


def _columns(now: Shape, last: Shape) -> Iterator[str]:
    for name in now.types | last.types:
        before, after = last.types.get(name), now.types.get(name)
        if before is None:
            yield f"The column '{name}' was added."
        elif after is None:
            yield f"The column '{name}' was lost."
        elif before != after and "empty" not in (before, after):
            yield f"The column '{name}' changed type from {before} to {after}."


def _silent_groups(now: Shape, earlier: Sequence[Shape]) -> Iterator[str]:
    """Groups that every recent run had. Where such groups often drop out, a few are no news."""
    seen = [set(shape.groups) for shape in earlier[-10:]]
    silent = sorted(set.intersection(*seen) - set(now.groups))
    usual = median(
        len(set.intersection(*seen[:at], *seen[at + 1 :]) - groups)
        for at, groups in enumerate(seen)
    )
    if len(silent) > 3 * usual:
        more = f" and {len(silent) - 10:,} more" if len(silent) > 10 else ""
        yield f"Groups went silent: {', '.join(name or '(blank)' for name in silent[:10])}{more}."
