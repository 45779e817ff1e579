"""A figure as a page holds it."""

from base64 import b64encode
from dataclasses import dataclass

WIDTH, WIDE = 380, 960
"""The widths that figures are laid out for, in points. A page shows a point as about a pixel."""
FONT_SIZE = 11.5


@dataclass(frozen=True)
class Png:
    data: bytes
    width: int
    height: int
    """In points."""

    @property
    def url(self) -> str:
        return f"data:image/png;base64,{b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Picture:
    """The images leave out the title and the caption, which a page shows as text."""

    title: str
    caption: str
    alt: str
    narrow: Png
    wide: Png | None
    """The same figure for wide screens, if it gains from the room."""

    @property
    def size(self) -> int:
        return len(self.narrow.data) + (len(self.wide.data) if self.wide else 0)
