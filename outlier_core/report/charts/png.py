"""Draws a figure as a PNG file.

Panels arrive laid out, so they go straight to matplotlib's renderer. That is several times faster
than its Axes, and uses no global state, so threads can draw at once.
"""

import math
import zlib
from pathlib import Path as File
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from ...model.arrays import Floats
from .fonts import lettering
from .inks import GRID, MUTED, TEXT, Ink
from .panel import Figure, Mark, Panel

# Lengths are CSS pixels from the top left corner, as in the page.
_ZOOM = 1.25
_MARGIN, _HEAD, _ABOVE, _BELOW, _NOTE = 16, 58, 28, 46, 16
_LETTER = 7
_ARROW = np.array([[0, 1], [-4.5, -7], [4.5, -7], [0, 1]])
_TURNS = {"up": 0, "left": 90, "down": 180, "right": 270}


def write_png(figure: Figure, path: File) -> None:
    panels = figure.panels
    across = 1 if figure.wide else min(len(panels), 3)
    cell = 860 if figure.wide else 520 if across == 1 else 400
    gutter = 10 + _LETTER * figure.gutter
    width = cell - gutter - 24
    heights = [width * p.aspect if p.aspect else 190 if figure.wide else 250 for p in panels]
    pitch = _ABOVE + max(heights) + _BELOW + _NOTE * max(len(panel.notes) for panel in panels)
    rows = math.ceil(len(panels) / across)
    foot = _HEAD + pitch * rows + _NOTE * bool(figure.caption)
    canvas = _Canvas(2 * _MARGIN + cell * across, foot + 4)
    canvas.text(_MARGIN, foot - 8, figure.caption, size=10)
    canvas.text(_MARGIN, 26, figure.title, size=14, colour=TEXT, bold=True)
    _draw_legend(canvas, figure)
    for at, (panel, height) in enumerate(zip(panels, heights, strict=True)):
        left, top = _MARGIN + cell * (at % across), _HEAD + pitch * (at // across)
        heading = " · ".join(filter(None, (panel.title, panel.y.label)))
        canvas.text(left, top + 14, heading, colour=TEXT, room=cell - 10)
        _draw_panel(canvas, panel, left + gutter, top + _ABOVE, width, height)
        for line, note in enumerate(panel.notes):
            canvas.text(
                left, top + _ABOVE + height + _BELOW + _NOTE * line + 4, note, 10, room=cell
            )
    canvas.save(path)


def _draw_legend(canvas: "_Canvas", figure: Figure) -> None:
    left = float(_MARGIN)
    for name, (shape, ink) in figure.legend.items():
        swatch = {"dots": ([7], [0]), "line": ([0, 14], [0, 0])}
        x, y = np.array(swatch.get(shape, ([0, 14, 14, 0], [-4, -4, 4, 4])), float)
        canvas.mark(Mark(shape, ink, x, y), left + x, 43 + y)
        left += 34 + canvas.text(left + 19, 47, name)


def _draw_panel(
    canvas: "_Canvas", panel: Panel, left: float, top: float, width: float, height: float
) -> None:
    bottom = top + height

    def draw(mark: Mark) -> None:
        canvas.mark(mark, left + width * mark.x, bottom - height * mark.y)

    def rule(x: list[float], y: list[float], colour: str) -> None:
        draw(Mark("line", Ink(colour, 0.8), np.array(x), np.array(y)))

    for at, text in panel.y.placed_ticks():
        rule([0, 1], [at, at], GRID)
        canvas.text(left - 7, bottom - height * at + 4, text, align=1)
    rule([0, 1], [0, 0], MUTED)
    for at, text in panel.x.placed_ticks():
        rule([at, at], [0, -4 / height], MUTED)
        canvas.text(left + width * at, bottom + 17, text, align=0.5)
    canvas.text(left + width / 2, bottom + 34, panel.x.label, align=0.5, room=width)
    for mark in panel.marks:
        draw(mark)
    for label in panel.labels:
        x, y = left + width * label.x + (-8 if label.leftward else 8), bottom - height * label.y + 4
        canvas.text(x, y, label.text, colour=TEXT, align=label.leftward, backed=True)


class _Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width = width
        self.size = round(width * _ZOOM), round(height * _ZOOM)
        untyped: Any = RendererAgg
        self.renderer = untyped(*self.size, 72 * _ZOOM)
        np.asarray(self.renderer.buffer_rgba()).fill(255)
        self.texts: list[tuple[int, int, Image.Image, str, bool]] = []
        self.to_pixels = Affine2D().scale(_ZOOM, -_ZOOM).translate(0, self.size[1])

    def mark(self, mark: Mark, x: Floats, y: Floats) -> None:
        points, ink = np.column_stack([x, y]), mark.ink
        fill = to_rgba(ink.colour, ink.opacity)
        pen = self._pen(ink.colour, ink.width if mark.shape in ("line", "area") else 0)
        if mark.shape == "line":
            pen.set_dashes(0, [4, 4] if ink.dashed else None)
            self.renderer.draw_path(pen, Path(points), self.to_pixels)
        elif mark.shape == "area":
            self.renderer.draw_path(pen, _closed(points), self.to_pixels, fill)
        else:
            if mark.shape == "dots":
                symbol, shape = Path.unit_circle(), Affine2D().scale(ink.width / 2)
            else:
                symbol, shape = Path(_ARROW), Affine2D().rotate_deg(_TURNS[mark.shape])
            self.renderer.draw_markers(
                pen, symbol, shape.scale(_ZOOM), Path(points), self.to_pixels, fill
            )

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 11,
        colour: str = MUTED,
        *,
        bold: bool = False,
        align: float = 0,
        room: float | None = None,
        backed: bool = False,
    ) -> float:
        """Draws from the baseline, cut to the room it has, and gives the width that it took."""
        if not text:
            return 0
        coverage, ascent = lettering(text, size * _ZOOM, bold)
        room = (room or self.width - 2 * _MARGIN) * _ZOOM
        while coverage.shape[1] > room:
            text = text[: int(len(text) * room / coverage.shape[1]) - 2] + "…"
            coverage, ascent = lettering(text, size * _ZOOM, bold)
        left, top = round(x * _ZOOM - coverage.shape[1] * align), round(y * _ZOOM) - ascent
        self.texts.append((left, top, Image.fromarray(coverage), colour, backed))
        return float(coverage.shape[1] / _ZOOM)

    def save(self, path: File) -> None:
        image = Image.frombytes("RGB", self.size, self.renderer.buffer_rgba(), "raw", "RGBX")
        for left, top, mask, colour, backed in self.texts:
            if backed:
                image.paste("white", (left - 2, top - 1, left + mask.width + 2, top + mask.height))
            image.paste(colour, (left, top), mask)
        image.save(path, compress_level=1, compress_type=zlib.Z_RLE)

    def _pen(self, colour: str, width: float) -> GraphicsContextBase:
        pen = GraphicsContextBase()
        pen.set_foreground(colour)
        pen.set_linewidth(width)
        pen.set_capstyle("round")
        return pen


def _closed(points: Floats) -> Path:
    """Each piece up to a NaN as a polygon."""
    points = np.vstack([points, [np.nan, np.nan]])
    ends = np.isnan(points).any(axis=1)
    codes = np.where(ends, Path.CLOSEPOLY, np.where(np.roll(ends, 1), Path.MOVETO, Path.LINETO))
    return Path(np.nan_to_num(points), codes)
