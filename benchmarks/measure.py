"""Times calls and whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PEER_PYTHON = ROOT / ".venv-bench/bin/python"
OUTLIERS = Path(sys.executable).with_name("outliers")

# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def best_time(work: Callable[[], object], tries: int = 3) -> float:
    """The quickest of a few tries, or of fewer if they take long."""
    times: list[float] = []
    while len(times) < tries and sum(times) < 10:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peer_time(job: str, rows: int) -> float:
    return float(
        subprocess.check_output([PEER_PYTHON, "-m", "benchmarks.peers", job, str(rows)], cwd=ROOT)
    )


def process_cost(*command: object, tries: int = 3, **environment: str) -> Cost:
    """The quickest of a few tries, and its peak resident memory."""
    costs = []
    for _ in range(tries):
        words = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs)
