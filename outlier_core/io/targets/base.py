"""What every destination can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import pyarrow as pa

from ...config.dataset import Dataset
from ..snapshot import Snapshot


class Target(ABC):
    """A destination on one day. Can be pickled to a worker."""

    location: str
    """Its path, or its URL or table without secrets."""

    @abstractmethod
    def signature(self) -> str | None:
        """None if it is absent. Survives a copy, but rarely a rewrite by someone else."""

    @abstractmethod
    def stage(
        self,
        batches: Iterable[pa.RecordBatch],
        source: Snapshot,
        dataset: Dataset,
        run_id: str,
        part: int | None = None,
    ) -> None:
        """Writes out of sight. `part` numbers one file of a folder, and may be written again."""

    @abstractmethod
    def staged_signature(self, run_id: str) -> str | None:
        """What `signature` will be after `commit`. None if nothing is staged."""

    @abstractmethod
    def commit(self, run_id: str) -> None:
        """Replaces the destination with what was staged, in one durable step."""

    @abstractmethod
    def discard(self, run_id: str) -> None:
        """Removes what was staged."""

    @abstractmethod
    def tidy(self) -> None:
        """Removes what stopped runs staged, on any day. No other run may be under way."""
