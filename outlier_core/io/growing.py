"""An array that is built batch by batch."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Growing:
    """Grows in place, where joining a list of parts would need twice the memory."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._first: NDArray[Any] = np.empty(0, dtype)
        self._bytes = bytearray()
        self.size = 0

    def add(self, part: NDArray[Any]) -> None:
        part = np.ascontiguousarray(part, self._first.dtype)
        if not self.size:
            self._first = part  # a lone part, such as a frame's column, is never copied
        else:
            self._bytes = self._bytes or bytearray(self._first.data)
            self._bytes += part.data
        self.size += len(part)

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._first.dtype) if self._bytes else self._first
