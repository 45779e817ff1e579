"""matplotlib's raster renderer, which here draws each text once: figures share most labels."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.typing import ColorType
from numpy.typing import NDArray


class CachingRenderer(RendererAgg):
    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)  # type: ignore[no-untyped-call]
            return
        image, margin = _text_image(s, prop.copy(), gc.get_rgb(), self.dpi)
        left, below = (len(image) - margin, margin) if angle else (margin, margin)
        turned = np.rot90(image) if angle else image
        self.draw_image(gc, round(x) - left, round(self.height - y) - below, turned[::-1])


@lru_cache(maxsize=1000)
def _text_image(
    text: str, font: FontProperties, colour: ColorType, dpi: float
) -> tuple[NDArray[np.uint8], int]:
    """The text's pixels, and the margin left of its start and under its baseline."""
    size = round(font.get_size_in_points() * dpi / 72)
    margin, height = size // 2, 2 * size
    canvas = RendererAgg(2 * size * (len(text) + 1), height, dpi)  # type: ignore[no-untyped-call]
    gc = canvas.new_gc()
    gc.set_foreground(colour)
    canvas.draw_text(gc, margin, height - margin, text, font, 0)  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    width = np.flatnonzero(pixels[..., 3].any(axis=0)).max(initial=0) + 1
    return pixels[:, :width].copy(), margin
