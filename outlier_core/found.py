"""The result of `detect`, for programs and notebooks."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .model.arrays import distinct, mask_of
from .model.finding import Findings
from .model.patch import Patch
from .stages.clean import clean
from .stages.detect import Detection
from .stages.plan import Plan
from .stages.prepare import Prepared
from .stages.trial import Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .report.profile.table import Profile


@dataclass(frozen=True, repr=False, eq=False)
class Found:
    """What `detect` found.

    Examples
    --------
    >>> found = detect(frame, time="timestamp")
    >>> found.findings[["time", "value", "grade", "reason"]]
    >>> found.plot("series")
    """

    checked: pd.DataFrame
    """The frame that was checked: the one given, or the resampled one."""
    _plan: Plan
    _prepared: Prepared
    _detection: Detection
    _trials: list[Trial]

    @cached_property
    def is_outlier(self) -> pd.Series:
        """True for each row with a fault or a suspect."""
        found = self._detection.findings
        flags = mask_of(distinct(found.row[found.is_outlier]), len(self.checked))
        return pd.Series(flags, self.checked.index, name="is_outlier", copy=False)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """A line for each value and detector, as in findings.csv."""
        is_cleaned = self._plan.checked.clean.model_fields_set
        found = self._cleaned[0] if is_cleaned else self._detection.findings
        return Findings.joined([found, self._prepared.excluded]).to_frame()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every row's score, by detector and column. NaN where a value was not tested."""
        columns = {}
        for trial in sorted(
            self._trials, key=lambda it: self._plan.checked.detector_names.index(it.name)
        ):
            scores = columns[trial.name, trial.subject] = np.full(len(self.checked), np.nan)
            scores[slice(None) if trial.rows is None else trial.rows] = trial.verdict.score
        names = pd.MultiIndex.from_tuples(list(columns), names=["detector", "column"])
        return pd.DataFrame(columns, self.checked.index, names)

    @property
    def untested(self) -> pd.DataFrame:
        """How many values each detector could not test, and why."""
        lines = [
            (skipped.detector, ", ".join(skipped.columns), *reason)
            for skipped in self._detection.untested
            for reason in skipped.reasons.items()
        ]
        return pd.DataFrame(lines, columns=["detector", "column", "reason", "values"])

    @property
    def notes(self) -> list[str]:
        """The models that detectors picked, and any gaps, repeated times and thin bins."""
        picks = [f"{pick.subject}: {pick.model}" for pick in self._detection.models]
        return picks + [str(remark) for remark in self._prepared.remarks]

    def plot(
        self, figure: str | None = None, *, column: str | None = None, detector: str | None = None
    ) -> "Figure":
        """One of a report's figures, with the options of the `report` key given to `detect`.

        Parameters
        ----------
        figure : str, optional
            Any name that `report.figures` takes, such as "series", "boxen" or "map". Default: the
            first in `report.figures` that applies, else the first that a report would draw.
        column : str, optional
            A checked column, or either coordinate of a point. Default: the one with the most
            outliers, among `report.columns` if that is given.
        detector : str, optional
            Whose "scores" to draw. Default: the first that scored the column.

        Returns
        -------
        matplotlib.figure.Figure
            A new one, which a notebook shows without pyplot.

        Raises
        ------
        ConfigError
            If a name is unknown, or the figure does not apply. It lists the choices.

        Examples
        --------
        >>> found = detect(frame, time="timestamp", report={"depth": ["tukey", "full"]})
        >>> found.plot("boxen", column="rides").savefig("rides.png")
        """
        # Imported here, so that `detect` does not wait for matplotlib.
        from .report.figures.dispatch import draw
        from .report.notebook import choose_figure

        dataset = self._plan.checked
        spec = choose_figure(self._profile, dataset.report, figure, column, detector)
        return draw(spec, self._profile, self._cleaned[0], dataset)

    @cached_property
    def _profile(self) -> "Profile":
        from .report.notebook import full_profile

        return full_profile(self._prepared.table, *self._cleaned, self._trials, self._plan.checked)

    @cached_property
    def _cleaned(self) -> tuple[Findings, Patch]:
        return clean(self._prepared.table, self._detection.findings, self._plan.checked)

    def _repr_html_(self) -> str:
        from .report.notebook import summary_html

        findings = Findings.joined([self._detection.findings, self._prepared.excluded])
        return summary_html(findings, int(self.is_outlier.sum()), len(self.checked))

    def __repr__(self) -> str:
        return f"<Found: {self.is_outlier.sum():,} outliers in {len(self.checked):,} rows>"
