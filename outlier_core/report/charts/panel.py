"""What a figure shows, placed from 0 to 1 across each panel, whatever then draws it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...config.report import FigureKind
from ...model.arrays import Floats
from ...model.wording import number
from .axes import LETTER_WIDTH, Axis
from .inks import Ink

Shape = Literal["line", "area", "dots", "up", "down", "left", "right"]
"""The last four are arrowheads at an edge, for values off the scale."""

tolerates_overflow = np.errstate(over="ignore", invalid="ignore")
"""An outlier can be the largest float there is. What overflows is off the scale anyway."""

_SPOTS = 320, 160  # dots closer than one part in these would hide one another
_ARROW_SPOTS = 90
_LINE_HEIGHT = 0.09


class Mark(NamedTuple):
    shape: Shape
    ink: Ink
    x: Floats
    y: Floats
    """NaN parts one line or area from the next."""

    @property
    def is_arrow(self) -> bool:
        return self.shape not in ("line", "area", "dots")


class Label(NamedTuple):
    x: float
    y: float
    text: str
    leftward: bool

    def hides(self, other: "Label") -> bool:
        (start, end), (other_start, other_end) = self._extent(), other._extent()
        return abs(self.y - other.y) < _LINE_HEIGHT and start < other_end and other_start < end

    def covers(self, mark: Mark) -> int:
        start, end = self._extent()
        under = (mark.x > start) & (mark.x < end) & (np.abs(mark.y - self.y) < _LINE_HEIGHT / 2)
        return int(under.sum())

    @property
    def fits(self) -> bool:
        start, end = self._extent()
        return start > -0.02 and end < 1.06

    def _extent(self) -> tuple[float, float]:
        width = (len(self.text) + 2) * LETTER_WIDTH
        return (self.x - width, self.x - 0.01) if self.leftward else (self.x + 0.01, self.x + width)


@dataclass
class Panel:
    x: Axis
    y: Axis
    title: str = ""
    aspect: float | None = None
    """Height over width, where it must be true."""
    marks: list[Mark] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend: dict[str, tuple[Shape, Ink]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def line(self, x: ArrayLike, y: ArrayLike, ink: Ink, name: str = "") -> None:
        self._add("line", ink, self.x.place(x), self.y.place(y), name)

    def level(self, y: float, ink: Ink, name: str = "") -> None:
        if self.y.low <= y <= self.y.high:
            self.line([self.x.low, self.x.high], [y, y], ink, name)

    def area(self, x: ArrayLike, y: ArrayLike, ink: Ink, name: str = "") -> None:
        self._add("area", ink, self.x.place(x), self.y.place(y), name)

    def band(self, x: Floats, low: Floats, high: Floats, ink: Ink, name: str = "") -> None:
        """The area between two lines, broken wherever one of them is NaN."""
        known = np.flatnonzero(~np.isnan(x + np.sign(low) + np.sign(high)))
        pieces = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []
        if pieces:
            across = [np.concatenate([x[at], x[at[::-1]], [np.nan]]) for at in pieces]
            up = [np.concatenate([high[at], low[at[::-1]], [np.nan]]) for at in pieces]
            self.area(np.concatenate(across), np.concatenate(up), ink, name)

    def boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        ink: Ink,
        name: str = "",
    ) -> None:
        left, right, low, high, end = np.broadcast_arrays(*x, *y, np.nan)
        across = np.column_stack([left, right, right, left, end]).ravel()
        self.area(across, np.column_stack([low, low, high, high, end]).ravel(), ink, name)

    def dots(self, x: ArrayLike, y: ArrayLike, ink: Ink, name: str = "") -> None:
        """One dot for each spot that is taken, and arrowheads for what is off the scale."""
        across, up = np.broadcast_arrays(self.x.place(x), self.y.place(y))
        left = ~(np.isnan(across) | np.isnan(up))
        sides: dict[Shape, np.ndarray] = {
            "up": up > 1,
            "down": up < 0,
            "left": across < 0,
            "right": across > 1,
            "dots": left,
        }
        if name and left.any():
            self.legend[name] = "dots", ink
        for shape, side in sides.items():
            own, left = left & side, left & ~side
            if own.any():
                wide, tall = _SPOTS if shape == "dots" else (_ARROW_SPOTS, _ARROW_SPOTS // 3)
                a, b = across[own].clip(0, 1), up[own].clip(0, 1)
                spot = (a * wide).astype(np.int64) * (tall + 1) + (b * tall).astype(np.int64)
                shown = np.unique(spot, return_index=True)[1]
                if ink.ringed and shape == "dots":
                    self._add(shape, Ink("#fff", ink.width + 3), a[shown], b[shown], "")
                self._add(shape, ink, a[shown], b[shown], "")

    def label(self, x: float, y: float, text: str) -> None:
        """Text beside a point, unless it would run into other text."""
        across, up = float(self.x.place(x).clip(0, 1)), float(self.y.place(y))
        # An arrow's text goes just inside it, clear of the arrows in line with it.
        up = 0.91 if up > 1 else 0.09 if up < 0 else up
        sides = [
            Label(across, height, text, leftward)
            for height in (up, up + 0.06 if up > 0.5 else max(up - 0.06, 0.04))
            for leftward in (across > 0.5, across <= 0.5)
        ]
        free = [s for s in sides if s.fits and not any(map(s.hides, self.labels))]
        covered = {s: sum(s.covers(m) for m in self.marks if m.shape == "dots") for s in free}
        best = min(free, key=covered.__getitem__, default=None)
        if best and not (covered[best] and self.labels):
            self.labels.append(best)

    def note_off_scale(self, axis: Axis, lowest: float, highest: float) -> None:
        ends = [f"down to {number(lowest)}"] * bool(lowest < axis.low)
        ends += [f"up to {number(highest)}"] * bool(highest > axis.high)
        if ends:
            self.notes.append(f"Arrows mark values off the scale, {' and '.join(ends)}.")

    def _add(self, shape: Shape, ink: Ink, across: Floats, up: Floats, name: str) -> None:
        if not np.isnan(up).all():
            self.marks.append(Mark(shape, ink, across.clip(0, 1), up.clip(0, 1)))
            if name:
                self.legend[name] = shape, ink


@dataclass(frozen=True)
class Figure:
    kind: FigureKind
    subject: str
    title: str
    panels: list[Panel]
    caption: str = ""
    wide: bool = False
    """Whether its panels take the full width, one under another, or stand side by side."""
    variant: str = ""
    """Tells apart the files of one subject's figures of one kind."""

    @property
    def gutter(self) -> int:
        """The letters to leave room for on the left, so that all panels line up."""
        return max(panel.y.widest for panel in self.panels)

    @property
    def legend(self) -> dict[str, tuple[Shape, Ink]]:
        return {name: key for panel in self.panels for name, key in panel.legend.items()}


@dataclass(frozen=True)
class Drawn:
    figure: Figure
    path: str
    """The PNG file, relative to the run's folder."""
