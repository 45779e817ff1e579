"""Shows on the terminal which stage each dataset is in."""

import sys
import time
from contextvars import ContextVar

from outlier_core.pipeline.runner import Progress

shown: ContextVar[bool] = ContextVar("shown", default=False)
"""Set by the command line. Flows that are called from Python have Prefect's logs instead."""

_DOING = {
    "open": "opening the source",
    "load": "loading",
    "survey": "counting the groups",
    "span": "finding the first and last time",
    "resample": "resampling",
    "examine": "checking the partitions",
    "detect": "detecting",
    "clean": "cleaning",
    "draw": "drawing",
    "validate": "validating and writing",
    "reject": "writing the dropped rows",
    "report": "writing the report",
    "publish": "publishing",
}
_LOG_SECONDS = 2
_CLEAR_LINE = "\r\x1b[K"


def progress_of(dataset: str) -> Progress:
    """One line that rewrites itself, or in a log file a new line every few seconds."""
    visible, live, due = shown.get(), sys.stderr.isatty(), 0.0

    def show(stage: str, share: float = 0.0) -> None:
        nonlocal due
        text = f"{dataset}: {_DOING.get(stage, stage)}{f' {share:.0%}' if share else ''} ..."
        if visible and live:
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
        elif visible and time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            print(f"{text}\n", end="", file=sys.stderr, flush=True)  # whole, as threads share it

    return show


def clear() -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
