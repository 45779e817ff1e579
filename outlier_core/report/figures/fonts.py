"""Shows users' text as it was typed, in whatever script."""

from functools import cache
from pathlib import Path
from unicodedata import east_asian_width

from matplotlib import get_data_path
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font

from ..picture import FONT_SIZE
from .style import MUTED, Style

FAMILY = "DejaVu Sans"
LETTER_WIDTH = 0.6 * FONT_SIZE
"""Of an average letter, in points. Measuring text takes as long as drawing it."""


def literal(text: str, color: str = MUTED) -> tuple[str, Style]:
    """The text to draw and its properties. A character that no font has is spelled as its code."""
    found = {letter: _family_with(letter) for letter in text if not " " <= letter <= "~"}
    spelled = "".join(c if c == "\n" or found.get(c, FAMILY) else f"[U+{ord(c):04X}]" for c in text)
    families = list(dict.fromkeys([FAMILY, *filter(None, found.values())]))
    style = {"fontfamily": families, "fontsize": FONT_SIZE, "color": color}
    return spelled, style | {"parse_math": False, "usetex": False}


def text_width(text: str) -> float:
    """An estimate, in points."""
    return LETTER_WIDTH * sum(1.7 if east_asian_width(c) in "WF" else 1 for c in text)


def truncated(text: str, width: float) -> str:
    """On one line of about this many points."""
    line = " ".join(text.split())[:200]
    while text_width(literal(line)[0]) > width and len(line) > 2:
        line = line[:-2] + "…"
    return line


def wrapped(text: str, width: float) -> list[str]:
    """As lines of about this many points."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(literal(f"{lines[-1]} {word}")[0]) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(truncated(word, width))
    return lines


@cache
def _family_with(letter: str) -> str | None:
    if letter == "\n" or ord(letter) in _characters(_file_of(FAMILY)):
        return FAMILY
    # Matplotlib's other fonts hold mathematics, or just boxes.
    bundled = Path(get_data_path(), "fonts", "ttf")
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        if (
            (font.weight, font.style) == (400, "normal")
            and Path(font.fname).parent != bundled
            and ord(letter) in _characters(font.fname)
            and ord(letter) in _characters(_file_of(font.name))
        ):
            return font.name
    return None


def _file_of(family: str) -> str:
    return findfont(FontProperties(family=[family]))


@cache
def _characters(file: str) -> frozenset[int]:
    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
