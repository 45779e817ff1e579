"""Fonts for a PNG's text, in whatever script it is written."""

from functools import cache

from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font

_BUNDLED = "DejaVu Sans"


def typeset(text: str, size: float, bold: bool) -> tuple[str, FontProperties]:
    """A character that no installed font has is spelled as its code, not as an empty box."""
    if text.isascii() and text.isprintable():
        return text, _font((_BUNDLED,), size, bold)
    found = [_family_with(letter) for letter in text]
    shown = (c if family else f"[U+{ord(c):04X}]" for c, family in zip(text, found, strict=True))
    families = tuple(dict.fromkeys([_BUNDLED, *filter(None, found)]))
    return "".join(shown), _font(families, size, bold and len(families) == 1)


@cache
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    return FontProperties(
        family=list(families), style="normal", weight=700 if bold else 400, size=size
    )


@cache
def _family_with(letter: str) -> str | None:
    return next((name for name, path in _families() if ord(letter) in _characters(path)), None)


@cache
def _families() -> list[tuple[str, str]]:
    plain = {
        font.name: font.fname
        for font in fontManager.ttflist
        if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
        and not font.name.startswith(("Last Resort", "STIX", "cm"))  # boxes, and mathematics
    }
    return sorted(plain.items(), key=lambda f: (f[0] != _BUNDLED, "Sans" not in f[0], f[0]))


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
