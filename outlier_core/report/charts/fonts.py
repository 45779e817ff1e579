"""A PNG's text as bitmaps, in whatever script it is written."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import get_data_path
from matplotlib.font_manager import fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from numpy.typing import NDArray

_BUNDLED = Path(get_data_path(), "fonts", "ttf")
_REGULAR, _BOLD = str(_BUNDLED / "DejaVuSans.ttf"), str(_BUNDLED / "DejaVuSans-Bold.ttf")


class Lettering(NamedTuple):
    coverage: NDArray[np.uint8]
    ascent: int
    """Its pixels above the baseline."""


@lru_cache(maxsize=2000)
def lettering(text: str, pixels: float, bold: bool) -> Lettering:
    """A character that no installed font has is spelled as its code, not as an empty box."""
    files = [_BOLD, _REGULAR] if bold else [_REGULAR]
    if not (text.isascii() and text.isprintable()):
        found = [_file_with(letter) for letter in text]
        text = "".join(c if f else f"[U+{ord(c):04X}]" for c, f in zip(text, found, strict=True))
        files = list(dict.fromkeys([*files, *filter(None, found)]))
    font = get_font(files)  # each thread gets its own
    font.set_size(pixels, 72)
    font.set_text(text, 0, flags=LoadFlags.TARGET_LIGHT)
    font.draw_glyphs_to_bitmap(antialiased=True)
    coverage = np.array(font.get_image())
    return Lettering(coverage, len(coverage) - round(font.get_descent() / 64))


@cache
def _file_with(letter: str) -> str | None:
    if ord(letter) in _characters(_REGULAR):
        return _REGULAR
    return next((file for file in _installed() if ord(letter) in _characters(file)), None)


@cache
def _installed() -> list[str]:
    """The plain fonts, sans serif first. Matplotlib's others hold mathematics, or just boxes."""
    fonts = sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    return [
        font.fname
        for font in fonts
        if (font.weight, font.style) == (400, "normal") and Path(font.fname).parent != _BUNDLED
    ]


@cache
def _characters(file: str) -> frozenset[int]:
    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
