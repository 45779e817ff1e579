"""A figure as small PNG images, for its file and for the page."""

import io
import math
from functools import lru_cache
from threading import Lock

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from ..picture import Picture, Png
from .figure import ReportFigure
from .renderer import CachingRenderer
from .style import PALETTE

_RENDERER_LOCK = Lock()  # matplotlib draws one figure at a time anyway
_HEIGHT_STEP = 256


def rasterize(figure: ReportFigure) -> Image.Image:
    width, height = (round(pixels) for pixels in figure.bbox.size)
    with _RENDERER_LOCK:
        renderer = _renderer(width, math.ceil(height / _HEIGHT_STEP) * _HEIGHT_STEP, figure.dpi)
        pixels = np.asarray(renderer.buffer_rgba())[-height:]  # type: ignore[no-untyped-call]
        pixels.fill(255)
        figure.draw(renderer)
        image = Image.frombytes("RGB", (width, height), pixels.data, "raw", "RGBX")
    palette = Image.new("P", (1, 1))
    palette.putpalette(bytes.fromhex("".join(colour[1:] for colour in PALETTE)))
    return image.quantize(palette=palette, dither=Image.Dither.NONE)


def to_picture(figure: ReportFigure, image: Image.Image, name: str = "") -> Picture:
    """`image` is the figure as it stands. A wide one is drawn again, and left narrow."""
    first = _body(figure, image)
    narrow = _body(figure, rasterize(figure.arrange(wide=False))) if figure.wide else first
    alt = f"{name or figure.title}. {figure.description}"
    return Picture(figure.title, figure.caption, alt, narrow, first if figure.wide else None)


def _body(figure: ReportFigure, image: Image.Image) -> Png:
    scale, buffer = figure.dpi / 72, io.BytesIO()
    top, bottom = (min(round(edge * scale), image.height) for edge in figure.body)
    image.crop((0, top, image.width, bottom)).save(buffer, "PNG")
    return Png(buffer.getvalue(), round(image.width / scale), round((bottom - top) / scale))


@lru_cache(maxsize=6)
def _renderer(width: int, height: int, dpi: float) -> RendererAgg:
    """Shared, as it remembers the sizes of texts, and a figure's own would hold megabytes until
    the next garbage collection."""
    return CachingRenderer(width, height, dpi)  # type: ignore[no-untyped-call]
