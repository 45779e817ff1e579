"""One dataset as a reviewer works on it: its latest run with data, and its reviews."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ...config.dataset import Dataset
from ...config.file import Config
from ...model.errors import ConfigError, OutlierError
from ...model.review import Review
from ...model.summary import Summary
from ...store.findings import read_findings
from ...store.reviews import read_reviews, reviews_path
from ...store.runs import RunStore
from ...store.series import SeriesPart, open_series
from .findings import FindingsTable


@dataclass(frozen=True)
class Desk:
    config: Config
    store: RunStore
    run: Summary

    @property
    def dataset(self) -> Dataset | None:
        return self.config.datasets.get(self.store.folder.name)

    @cached_property
    def findings(self) -> FindingsTable:
        name = self.run.paths.findings
        return _findings(self.store.folder_of(self.run) / Path(name).name if name else None)

    @cached_property
    def series(self) -> list[SeriesPart]:
        return open_series(self.store, self.run.run_id)

    @property
    def columns(self) -> list[str]:
        """Those that a review may name."""
        checked = self.series[0].columns if self.series else self.findings.options("column")
        shape = self.store.shape(self.run.run_id)
        is_resampled = self.dataset and self.dataset.resample
        return checked if is_resampled or not shape else list(shape.types)

    def reviews_file(self) -> tuple[Dataset, Path]:
        """Raises unless it is certain which file the next run reads."""
        name = self.store.folder.name
        if not self.dataset:
            raise ConfigError(
                f"'{name}' is not in the config being served, so it cannot be marked."
            )
        keys = ("datasets", name, "reviews"), ("defaults", "reviews")
        if wrong := [it for it in self.config.document.problems if it.key in keys]:
            raise ConfigError(*wrong)
        return self.dataset, reviews_path(self.config, name)

    def reviews(self) -> tuple[list[Review], str]:
        """The reviews, or why they cannot be read."""
        try:
            return read_reviews(self.reviews_file()[1]), ""
        except OutlierError as error:
            return [], str(error)


@lru_cache(maxsize=4)  # a stored run never changes
def _findings(path: Path | None) -> FindingsTable:
    return FindingsTable(read_findings(path))
