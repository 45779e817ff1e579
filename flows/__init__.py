"""Prefect flows, schedules and the command line."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Prefect reports to its makers unless it is told otherwise before it is imported.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")

if TYPE_CHECKING:
    from .pipeline import RunFailed, run_config

__all__ = ["RunFailed", "run_config"]


def __getattr__(name: str) -> Any:
    # Importing Prefect takes a second, and most commands do without it.
    if name in __all__:
        return getattr(import_module(".pipeline", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
