"""Loops compiled with Numba. Detectors import them only when they run, as Numba is slow to load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(inline="always")(function))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles anew for each layout of an array, so inputs are given just one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
