"""Where cleaned data goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from ..config.dataset import Dataset
from ..config.source import Destination, Source
from .snapshot import Dialect, Snapshot


@dataclass(frozen=True)
class Target:
    location: str

    def signature(self) -> str | None:
        path = Path(self.location)
        return str(path.stat().st_size) if path.exists() else None

    def stage(
        self,
        batches: Iterable[pa.RecordBatch],
        source: Snapshot,
        dataset: Dataset,
        run_id: str,
        part: int | None = None,
    ) -> None:
        Path(self.location).parent.mkdir(parents=True, exist_ok=True)
        write = pq.write_table if self.location.endswith(".parquet") else csv.write_csv
        write(pa.Table.from_batches(batches), self.location + run_id)

    def staged_signature(self, run_id: str) -> str | None:
        return Target(self.location + run_id).signature()

    def commit(self, run_id: str) -> None:
        Path(self.location + run_id).replace(self.location)

    def discard(self, run_id: str) -> None:
        Path(self.location + run_id).unlink(missing_ok=True)

    def tidy(self) -> None:
        path = Path(self.location)
        for leftover in path.parent.glob(path.name + "?*"):
            leftover.unlink()


def target_of(destination: Destination, dialect: Dialect, day: date) -> Target:
    return Target(str(destination.path).replace("{date}", day.isoformat()))


def collides(destination: Destination, other: Source | Destination) -> bool:
    return destination.path == other.path
