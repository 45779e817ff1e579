"""Pays the start-up costs of the late stages while the early ones run in native code."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module

from ..report.rendering import compile_templates


@cache
def warm_up() -> Future[None]:
    """Wait for this before validating or drawing: two threads must not load one library."""
    return ThreadPoolExecutor(1).submit(_load)


def _load() -> None:
    import_module("..validation.lazily", __package__).register_checks()
    import_module("..report.charts.png", __package__)
    compile_templates()
