"""`outliers review`."""

import signal
import threading
from argparse import Namespace

from outlier_core.config.file import read_config
from outlier_core.model.errors import ConfigError, explained

from ..review.server import serving
from .output import say


def review(options: Namespace) -> int:
    config = read_config(options.config, options.output)  # reviewing needs none of its secrets
    for problem in config.document.problems:
        say(str(explained(ConfigError(problem))), aside=True)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with serving(config, options.host, options.port) as address:
        say(f"Review {config.output} at {address}/")
        while not stop.wait(1):  # on Windows, an endless wait would miss Ctrl-C
            pass
    return 0
