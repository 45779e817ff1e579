"""Find, explain and fix outliers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.errors import ConfigError, OutlierError

if TYPE_CHECKING:
    from .api import Found, clean, detect, read, suggest

__all__ = ["ConfigError", "Found", "OutlierError", "clean", "detect", "read", "suggest"]


def __getattr__(name: str) -> Any:
    # Importing pandas takes half a second, which `outliers --help` should not wait for.
    if name in __all__:
        return getattr(import_module(".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
