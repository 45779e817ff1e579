"""The start-up costs of a report, for a thread to pay while a large source is being read."""

from importlib import import_module

from .rendering import compile_templates


def preload() -> None:
    import_module(".charts.png", __package__)
    compile_templates()
