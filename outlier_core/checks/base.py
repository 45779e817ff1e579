"""The contract between a check and the rest of the pipeline."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

from ..model.arrays import Floats, Ints, Mask
from ..model.fields import Model, Names
from ..model.terms import Cause, Grade
from ..stats.readings import Band, Readings

Subject = Literal["numbers", "rows", "points", "text", "times"]
"""Each measured column, those jointly, each pair of coordinates, each text column, or the time."""


class Explanation(NamedTuple):
    causes: Sequence[Cause]
    reasons: Sequence[str]
    """A sentence a row."""
    grades: Sequence[Grade] | None = None
    """From a check that weighs evidence. Any other gives the grade that its config says."""


@dataclass(frozen=True)
class Verdict:
    """A check's answer. Only flagged rows need detail, so it is worked out on request."""

    score: Floats
    """Signed, one a row. NaN where the row could not be tested."""
    flagged: Mask
    band: Callable[[Ints], Band]
    """For any rows: reports draw it around a flagged value."""
    explain: Callable[[Ints], Explanation]
    """For flagged rows."""
    cutoff: float | None = None
    """The size of score past which rows are flagged, where there is just one."""
    steps: Mapping[float | str, float] = field(default_factory=dict)
    """Values worth trying for the detector's `setting`, its own too, each with its cutoff."""
    untested: Mapping[str, int] = field(default_factory=dict)
    """Why scores are NaN, and for how many rows."""
    models: Mapping[str, Ints] = field(default_factory=dict)
    """What the detector picked from the data and why, as sentences, each with its groups."""

    def take(self, rows: Ints) -> "Verdict":
        """The verdict on these rows, numbered anew from 0."""
        return replace(
            self,
            score=self.score[rows],
            flagged=self.flagged[rows],
            band=lambda at: self.band(rows[at]),
            explain=lambda at: self.explain(rows[at]),
        )


class Check(Model):
    """One method. Its fields are its config keys, and their docstrings its documentation.

    It learns from one set of readings and judges another, which is usually the same:

        check = Tukey(k=3)
        verdict = check.judge(tonight, check.learn(last_year))
    """

    judges: ClassVar[frozenset[Subject]] = frozenset({"numbers"})
    reach: ClassVar[Literal["row", "group", "all"]] = "group"
    """What a row's verdict may depend on. A cluster judges groups apart unless it is "all"."""
    consults: ClassVar[int] = 0
    """How many other columns it reads, the most closely related first."""
    uses_labels: ClassVar[bool] = False
    is_rule: ClassVar[bool] = False
    """A rule's flags count whatever the vote."""
    uses_time: ClassVar[bool] = False
    """If the dataset has a time, the readings carry it, and rows without one are untested."""
    needs_time: ClassVar[bool] = False
    setting: ClassVar[str | None] = None
    """The field that makes it more or less strict."""

    method: str
    columns: Names | None = None
    """The columns to judge. Default: all that are checked."""
    grade: Literal["fault", "suspect"] = "fault"
    """The highest grade of its findings. Only faults are cleaned, unless `clean` says otherwise."""

    def learn(self, readings: Readings) -> Any:
        """What `judge` needs to know of normal data, for the same groups."""
        return None

    @abstractmethod
    def judge(self, readings: Readings, learnt: Any) -> Verdict: ...

    def verdict(self, readings: Readings, training: Readings | None = None) -> Verdict:
        """Learns from `training`, or else from the readings themselves, and judges them."""
        return self.judge(readings, self.learn(readings if training is None else training))

    def graded(self, grades: Sequence[Grade] | None) -> Sequence[Grade] | Grade:
        return (
            self.grade if grades is None else [self.grade if it == "fault" else it for it in grades]
        )
