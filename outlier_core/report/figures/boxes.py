"""Box, letter-value and violin plots."""

import math
from collections.abc import Sequence

import numpy as np

from ...checks.numbers.tukey import Tukey
from ...config.dataset import Dataset
from ...model.wording import counted, number, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.columns import ColumnProfile
from ..profile.distribution import Distribution

_OUTLIER_SHARE = 0.007
_Z_95 = 1.959964
_VIOLIN_SLICES = 140


def box(column: ColumnProfile, dataset: Dataset) -> Figure:
    values = column.before
    own = [
        d.k
        for d in dataset.detectors
        if isinstance(d, Tukey) and column.name in (d.columns or [column.name])
    ]
    lengths = dataset.report.whiskers or list(dict.fromkeys(own)) or [1.5]
    panel = _panel(column, [number(k) for k in lengths], "Whisker length in IQRs")
    lower, upper = values.quantile(0.25), values.quantile(0.75)
    beyond = []
    for at, k in enumerate(lengths):
        low, high = lower - k * (upper - lower), upper + k * (upper - lower)
        inside = values.values[(values.values >= low) & (values.values <= high)]
        for edge, end in ((lower, inside.min(initial=lower)), (upper, inside.max(initial=upper))):
            panel.line([at, at, at - 0.12, at + 0.12], [edge, end, end, end], inks.DATA)
        panel.boxes((at - 0.28, at + 0.28), (lower, upper), inks.SHAPE, "Middle half")
        _median_and_strays(panel, at, 0.28, values, low, high)
        count = int(values.count - values.count_up_to(high) + values.count_below(low))
        exact = len(values.values) == values.count or count < 100
        beyond.append(f"{'' if exact else 'about '}{counted(count, 'value')} at {number(k)}")
    caption = f"Beyond the whiskers: {', '.join(beyond)}."
    return Figure("box", column.name, f"{shorten(column.name)}: box plot", [panel], caption)


def boxen(column: ColumnProfile, depths: Sequence[str | int]) -> Figure:
    values, panels = column.before, []
    for depth in depths:
        count = depth_of(depth, values.count)
        panel = _panel(column, [f"{depth} ({count})" if depth != count else str(count)], "Depth")
        for level in range(count):
            low, high = (values.quantile(q) for q in (0.25 / 2**level, 1 - 0.25 / 2**level))
            half = 0.5 * 0.7**level + 0.005
            panel.boxes((-half, half), (low, high), inks.LAYER, "Letter values")
        _median_and_strays(panel, 0, 0.5, values, low, high)
        panels.append(panel)
    caption = "Each box takes in half of the values that the last left out."
    return Figure("boxen", column.name, f"{shorten(column.name)}: boxen plot", panels, caption)


def depth_of(depth: str | int, count: int) -> int:
    """How many boxes a letter-value plot has, by the rules of Hofmann, Wickham and Kafadar."""
    bits = math.log2(count)
    rules = {
        "tukey": int(bits) - 3,
        "proportion": int(bits) - int(math.log2(count * _OUTLIER_SHARE)) + 1,
        "trustworthy": int(bits - math.log2(2 * _Z_95**2)) + 1,
        "full": int(bits) + 1,
    }
    return max(1, rules[depth] if isinstance(depth, str) else depth)


def violin(column: ColumnProfile) -> Figure:
    stages = {"Before": (column.before, inks.SHAPE)}
    if column.changed and column.after.count:
        stages["After"] = column.after, inks.CLEANED_SHAPE
    panel = _panel(column, list(stages) if len(stages) > 1 else ["All values"], "")
    edges = np.linspace(panel.y.low, panel.y.high, _VIOLIN_SLICES + 1)
    for at, (values, ink) in enumerate(stages.values()):
        density = _smoothed(np.diff(values.count_up_to(edges)), values, edges[1] - edges[0])
        held = (edges[1:] >= values.values[0]) & (edges[:-1] <= values.values[-1])
        half = (0.42 * density / (density.max() or 1))[held]
        y = ((edges[1:] + edges[:-1]) / 2)[held]
        panel.area(np.append(at + half, at - half[::-1]), np.append(y, y[::-1]), ink)
        panel.line(
            [at, at], [values.quantile(0.25), values.quantile(0.75)], inks.DATA, "Middle half"
        )
        _median_and_strays(panel, at, 0.08, values, panel.y.low, panel.y.high, "")
    return Figure("violin", column.name, f"{shorten(column.name)}: violin plot", [panel])


def _smoothed(counts: np.ndarray, values: Distribution, slice_width: float) -> np.ndarray:
    """A Gaussian kernel density, with Silverman's bandwidth."""
    spread = (values.quantile(0.75) - values.quantile(0.25)) / 1.349
    bandwidth = np.clip(0.9 * spread * values.count**-0.2 / slice_width, 1, 15)
    return np.convolve(counts, np.exp(-0.5 * (np.arange(-50, 51) / bandwidth) ** 2), "same")


def _panel(column: ColumnProfile, names: list[str], label: str) -> Panel:
    panel = Panel(axes.categories(names, label), axes.linear(*column.before.bulk(), column.name))
    panel.note_off_scale(panel.y, *column.before.values[[0, -1]])
    return panel


def _median_and_strays(
    panel: Panel,
    at: int,
    half: float,
    values: Distribution,
    low: float,
    high: float,
    name: str = "Beyond",
) -> None:
    panel.line([at - half, at + half], [values.quantile(0.5)] * 2, inks.MEDIAN, "Median")
    strays = values.values[(values.values < low) | (values.values > high)]
    panel.dots(at, strays, inks.CROWDED_OUTLIER, name)
