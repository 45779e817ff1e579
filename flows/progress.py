"""Shows on standard error which stage a dataset is in, once that stage takes a while."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from outlier_core.pipeline.stage import progress

_DOING = {
    "open_source": "opening the source",
    "split": "counting the groups",
    "load": "loading",
    "resample": "resampling",
    "examine": "checking the partitions",
    "run_on_worker": "running on a worker",
    "detect": "detecting",
    "clean": "cleaning",
    "profile": "summing up",
    "judge": "comparing with earlier runs",
    "report": "writing the report",
    "publish": "publishing",
    **dict.fromkeys(("validate", "validate_rows", "validate_whole"), "validating and writing"),
}
_QUIET_SECONDS, _TICK_SECONDS, _LOG_SECONDS = 1.0, 0.2, 10.0
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def showing_progress() -> Iterator[None]:
    """In a terminal one line that rewrites itself, and in a log a new line now and then."""
    done, live = threading.Event(), sys.stderr.isatty()
    first: float | None = None
    state = ("", "", 0.0, 0.0)

    def note(dataset: str, stage: str, share: float) -> None:
        nonlocal state, first
        if doing := _DOING.get(stage):
            first = first or time.monotonic()
            since = state[3] if state[:2] == (dataset, doing) else time.monotonic()
            state = dataset, doing, share, since

    def show() -> None:
        due = 0.0
        while not done.wait(_TICK_SECONDS):
            (dataset, doing, share, since), now = state, time.monotonic()
            text = f"{dataset}: {doing}{f' {share:.0%}' if share else ''} ..."
            if live and first and now - first > _QUIET_SECONDS:
                print(
                    f"{_CLEAR_LINE}{text} {now - first:.0f} s", end="", file=sys.stderr, flush=True
                )
            elif not live and first and now > max(due, since + 2 * _QUIET_SECONDS):
                due = now + _LOG_SECONDS
                print(text, file=sys.stderr, flush=True)

    token, shower = progress.set(note), threading.Thread(target=show, daemon=True)
    shower.start()
    try:
        yield
    finally:
        done.set()
        shower.join()
        progress.reset(token)
        if live:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
