"""Helper processes that end with their parent, however that ends."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import Executor


def usable_cores() -> int:
    """Within a container's limits."""
    import loky

    return int(loky.cpu_count())


def new_process() -> Executor:
    """Unlike the standard library's, it does not run the user's script again."""
    import loky

    process: Executor = loky.ProcessPoolExecutor(1, initializer=_prepare)
    return process


def stop(processes: list[Executor]) -> None:
    """Empties the list, which must hold the last references to them."""
    while processes:
        processes.pop().shutdown(kill_workers=True)  # type: ignore[call-arg]
    gc.collect()  # frees their semaphores, as the command exits without tidying up


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent stops it
    gc.set_threshold(200_000)  # imports and figures make many objects, and little garbage
    threading.Thread(target=_exit_with, args=[os.getppid()], daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)  # as if it had been killed too, which the next run clears up
