"""Tells a dataset's subflow that its work goes to a cluster, or to another process.

It has a module of its own because Dask pickles a flow's globals, and a ContextVar refuses that.
"""

from collections.abc import Callable
from contextvars import ContextVar

from outlier_core.config.file import Config
from outlier_core.model.summary import Summary

elsewhere: ContextVar[Callable[[Config, str, bool], Summary] | None] = ContextVar(
    "elsewhere", default=None
)
