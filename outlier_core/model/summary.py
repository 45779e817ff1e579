"""summary.json: the stored record of one run. Later versions must keep reading it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

FORMAT_VERSION = 2


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Outcome(Record):
    """One validation check or gate."""

    kind: Literal["validation", "gate"]
    name: str
    passed: bool
    message: str
    """A sentence with what was required and what was found."""
    failures: int = 0
    examples: list[str] = Field(default_factory=list)


class Untested(Record):
    detector: str
    subject: str
    reason: str
    values: int


class PickedModel(Record):
    """What a detector picked from the data, and for how many groups."""

    detector: str
    subject: str
    model: str
    groups: int


class Shape(Record):
    """What later runs compare themselves with."""

    types: dict[str, str]
    measured: list[str]
    """The source's columns that were read as numbers."""
    measures: list[tuple[str, str, str, float]]
    """Group, column, measure and its value."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        if "measures" in stored:
            return stored
        names = {"missing_share": "missing"}
        if not stored.get("groups"):  # it pooled the groups' values
            names |= {"median": "level", "spread": "spread"}
        measures = [("", "", "rows", stored["rows"])] + [
            ("", column, kind, own[name])
            for column, own in stored["columns"].items()
            for name, kind in names.items()
            if own[name] is not None
        ]
        return {"measured": list(stored["columns"])} | stored | {"measures": measures}


class Drift(Record):
    state: Literal["learning", "steady", "drifted"]
    message: str
    changes: list[str] = Field(default_factory=list)
    """A sentence for each thing that moved."""


PeriodStatus = Literal["passed", "filling", "accepted", "warned", "failed"]
"""`warned` has drifted, but `fail_if` does not ask for that to fail the run."""


class Period(Record):
    """One calendar period of a growing table."""

    start: datetime
    """On the data's own clock."""
    label: str
    """As messages name it: "Tue 2011-12-06"."""
    rows: int
    status: PeriodStatus
    reasons: list[str] = Field(default_factory=list)


class Paths(Record):
    """Relative to the run's folder when stored, so that the output can be moved."""

    report: str | None = "report.html"
    findings: str | None = None
    figures: list[str] = Field(default_factory=list)
    cleaned: str | None = None
    rejected: str | None = None
    geojson: str | None = None


class Summary(Record):
    format_version: int = FORMAT_VERSION
    dataset: str
    run_id: str
    status: Literal["passed", "failed", "error"]
    exit_code: int = 0
    error: str | None = None
    """Why the dataset could not run."""
    dry_run: bool = False
    published: bool = False
    started: datetime
    rows_read: int = 0
    rows_checked: int = 0
    rows_written: int = 0
    outlier_rows: int = 0
    accepted_rows: int = 0
    dropped_rows: int = 0
    changed_values: int = 0
    estimated_values: int = 0
    """Those that resampling filled in, cleaning repaired or a review corrected."""
    excluded_values: int = 0
    """Sentinels and invalid raw values that resampling kept out."""
    untested_values: int = 0
    new_outliers: int | None = None
    """Outlier rows that no earlier run had. None for a dataset's first run."""
    recent_outliers: int = 0
    """Outlier rows within `check_last`, and those that resampling kept out."""
    worst: list[str] = Field(default_factory=list)
    """A sentence each for the worst of those, new ones first."""
    causes: dict[str, int] = Field(default_factory=dict)
    """Flagged rows by cause."""
    grades: dict[str, int] = Field(default_factory=dict)
    """Flagged values by grade."""
    warnings: list[str] = Field(default_factory=list)
    """Sentences on what needs attention, though it fails no check."""

    checks: list[Outcome] = Field(default_factory=list)
    drift: Drift | None = None
    periods: list[Period] = Field(default_factory=list)
    """Those that this run judged, oldest first."""
    earlier_periods: list[Period] = Field(default_factory=list)
    """The latest of those that earlier runs settled."""
    untested: list[Untested] = Field(default_factory=list)
    models: list[PickedModel] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    """Sentences about the data: gaps, repeated times, thin bins, what `scan` assumed."""
    unsent_alerts: int = 0
    """Addresses that could not be reached. Known only after the run is stored."""
    source: str = ""
    fingerprint: str = ""
    config: str = ""
    """The dataset's keys as YAML, without secrets."""
    versions: dict[str, str] = Field(default_factory=dict)
    timings: dict[str, float] = Field(default_factory=dict)
    """Seconds by stage."""
    paths: Paths = Field(default_factory=Paths)

    @property
    def has_drifted(self) -> bool:
        return self.drift is not None and self.drift.state == "drifted"

    @property
    def failed_checks(self) -> list[Outcome]:
        return [check for check in self.checks if not check.passed]
