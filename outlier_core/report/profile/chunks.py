"""Long arrays are reduced a piece at a time, so that temporaries stay small."""

from collections.abc import Sized

_ROWS = 2**18


def chunks(array: Sized) -> list[slice]:
    """Slices that cover the array: at least one, even if it is empty."""
    size = len(array)
    return [slice(start, min(start + _ROWS, size)) for start in range(0, size or 1, _ROWS)]
