"""The matplotlib Figure that all of a report's figures are, and its layout."""

import io
import math
from typing import Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..picture import FONT_SIZE, WIDE, WIDTH
from .axes import fit_ticks, style_axes, widest_number
from .fonts import FAMILY, literal, text_width, truncated, wrapped
from .style import MUTED, TEXT

# Lengths are in points.
_LINE, _PAD, _RIGHT, _PANEL_HEIGHT = 16, 10, 22, 150
_PIXELS_A_POINT = {False: 1.6, True: 1.25}
"""Of a narrow and a wide layout. A phone's screen has the finer pixels."""


class ReportFigure(Figure):
    """A title, a legend, panels and a caption.

    Margins come from counts of letters and lines, as a layout engine would triple the drawing time.
    """

    def __init__(self, title: str = "", *, wide: bool = False) -> None:
        super().__init__(facecolor="white")
        self.set_layout_engine("none")
        self.title, self.wide = title, wide
        self.notes: list[str] = []
        """The sentences of the caption."""
        self._heading, self._caption = self.text(0, 0, "", va="top"), self.text(0, 0, "", va="top")
        self.body = 0.0, 0.0
        """Where the title ends and the caption starts, in points from the top."""

    def add_panel(self, title: str = "") -> Axes:
        ax = self.add_axes((0, 0, 1, 1), facecolor="none")
        style_axes(ax)
        text, style = literal(truncated(title, WIDTH - 90), TEXT)
        # A given `y` spares matplotlib from measuring the axes to place the title.
        ax.set_title(text, y=1, pad=7, x=0, ha="left", **style)
        return ax

    def arrange(self, wide: bool | None = None) -> Self:
        """Sizes the figure and places its parts. In a wide layout, maps stand side by side."""
        wide = self.wide if wide is None else wide
        width, panels = WIDE if wide else WIDTH, self.axes
        across = len(panels) if wide and panels[0].get_box_aspect() else 1
        left = _PAD + _LINE + max(widest_number(ax.yaxis) for ax in panels) + 8
        # Half of the last tick's label may lie beyond the axes.
        right = max(_RIGHT, *(widest_number(ax.xaxis) / 2 for ax in panels))
        inner = width / across - left - right
        tall = inner * (panels[0].get_box_aspect() or 0) or _PANEL_HEIGHT + 30 * wide
        above = 8 + _LINE * bool(panels[0].get_title())
        ticks = 6 + _LINE * (1 + any("\n" in text for text in _category_names(panels[0])))
        pitch = above + tall + ticks + _LINE * bool(panels[0].get_xlabel()) + 2

        heading, caption = (wrapped(it, width - 2 * _PAD) for it in (self.title, self.caption))
        legend_top = _LINE * len(heading) + _PAD * bool(heading)
        top = legend_top + _LINE * self._add_legend(width) + 2
        bottom = top + pitch * math.ceil(len(panels) / across)
        height = math.ceil(bottom + _LINE * len(caption) + _PAD * bool(caption))
        self.set_dpi(72 * _PIXELS_A_POINT[wide])
        self.set_size_inches(width / 72, height / 72)
        self.body = legend_top, bottom

        for artist, lines, y, colour in (
            (self._heading, heading, _PAD, TEXT),
            (self._caption, caption, bottom + 2, MUTED),
        ):
            text, style = literal("\n".join(lines), colour)
            artist.set(text=text, position=(_PAD / width, 1 - y / height), **style)
        for legend in self.legends:
            legend.set_bbox_to_anchor((_PAD / width, 1 - (legend_top + 3) / height))
        for at, ax in enumerate(panels):
            x, y = left + width / across * (at % across), top + pitch * (at // across) + above
            ax.set_position((x / width, 1 - (y + tall) / height, inner / width, tall / height))
            overhang = max(0, text_width(ax.get_xlabel()) - inner) / 2
            ax.xaxis.set_label_coords(0.5 - overhang / inner, -ticks / tall)
            ax.yaxis.set_label_coords((_PAD + FONT_SIZE - left) / inner, 0.5)
            fit_ticks(ax, inner)
        return self

    @property
    def caption(self) -> str:
        return " ".join(self.notes)

    @property
    def description(self) -> str:
        """Its panels, axes and marks in words, for alt text."""
        first = self.axes[0]
        across = ": ".join(filter(None, [first.get_xlabel(), ", ".join(_category_names(first))]))
        parts = {
            "Panels": [ax.get_title() for ax in self.axes],
            "Across": [across],
            "Up": [first.get_ylabel()],
            "Marks": list(self._legend_entries()),
            "Labels": [text.get_text() for ax in self.axes for text in ax.texts],
        }
        lines = (f"{name}: {'; '.join(texts)}." for name, texts in parts.items() if any(texts))
        return " ".join(" ".join(lines).split())

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A notebook shows plain figures only once pyplot has been imported."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=144)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * 72)}

    def _legend_entries(self) -> dict[str, Artist]:
        pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in self.axes)
        entries: dict[str, Artist] = {}
        for handle, label in (pair for panel in pairs for pair in panel):
            entries.setdefault(label, handle)
        return entries

    def _add_legend(self, width: float) -> int:
        """Gives the number of lines that it takes."""
        self.legends.clear()
        if not (entries := self._legend_entries()):
            return 0
        needed = sum(text_width(label) + 2.1 * FONT_SIZE for label in entries)
        lines = math.ceil(needed / width)
        self.legend(
            list(entries.values()),
            list(entries),
            loc="upper left",
            ncols=math.ceil(len(entries) / lines),
            prop={"family": FAMILY, "size": FONT_SIZE},
            labelcolor=MUTED,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.1,
            handletextpad=0.4,
            columnspacing=0.9,
            labelspacing=0.3,
        )
        return lines


def _category_names(ax: Axes) -> list[str]:
    return list(getattr(ax.xaxis.get_major_formatter(), "seq", []))
