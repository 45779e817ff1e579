"""Private temporary folders that do not outlive a killed process for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _OWNER_LOCK = "outliers-scratch-", ".lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Its process holds a lock in it. Folders whose lock is free were left behind, and go."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_OWNER_LOCK}"):
        with suppress(OSError):  # in use, or another user's
            if lock.with_name("files").exists():
                with FileLock(lock, timeout=0):
                    shutil.rmtree(lock.parent, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, _OWNER_LOCK)),
    ):
        (files := Path(folder, "files")).mkdir()
        yield files
