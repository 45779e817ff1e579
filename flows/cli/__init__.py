"""The `outliers` command. Each command imports only what it needs, as start-up time counts."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from outlier_core.model.errors import explained

from .arguments import parser

_INTERRUPTED = 130


def main() -> NoReturn:
    # Imports make millions of objects and no garbage; the collector would scan them over and over.
    gc.set_threshold(500_000)
    # Threads in Arrow and NumPy would wait 5 ms for the interpreter after every call.
    sys.setswitchinterval(0.0003)
    # pandera would import this, where it is installed, to make up data that no run needs.
    sys.modules["hypothesis"] = None  # type: ignore[assignment]
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron's locale may be plain ASCII
        sys.stdout.reconfigure(errors="backslashreplace")
    status = execute(sys.argv[1:])
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # all is written, and unloading the libraries takes half a second


def execute(words: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    options = parser().parse_args(words)
    if options.verbose:
        log = logging.getLogger("outlier_core")
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
    else:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    module, function = options.handler.split(".")
    try:
        status: int = getattr(import_module(f".{module}", __name__), function)(options)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as in `outliers history ... | head`
        return 0
    except Exception as error:
        problem = explained(error)
        print(problem, file=sys.stderr)
        if getattr(options, "json", False):
            print("[]")
        return problem.exit_code
    return status
