"""What every detector in the registry must do. A new one is tested here without further work."""

import subprocess
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import outlier_core
from outlier_core.checks import AnyCheck
from outlier_core.model.terms import Cause
from outlier_core.stats.readings import Readings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

REQUIRED = {
    "range": {"min": -20, "max": 70},
    "rate_of_change": {"max": 20},
    "geo_speed": {"max_kmh": 50},
    "geo_bounds": {"box": [0, 40, 20, 60]},
}
SPECIALISTS = {"unit_slip", "offset", "noise", "inconsistent", "drift", "stuck", "bad_time"}
"""They pass over a lone wild value."""
HOUR = 3_600_000_000
FAULT = 60
CASES = {
    f"{method}-{kind}": (cls(**REQUIRED.get(method, {})), kind)
    for cls in get_args(get_args(AnyCheck)[0])
    for method in [cls.model_fields["method"].default]
    for kind in sorted(cls.judges - {"text"})
}


class Subject:
    """A detector, with data of the kind that it judges."""

    def __init__(self, detector, kind):
        self.detector, self.kind = detector, "numbers" if kind == "times" else kind

    def skip_specialist(self):
        if self.detector.method in SPECIALISTS:
            pytest.skip("its own faults are tested apart")

    def healthy(self, size=200, seed=0):
        noise = np.random.default_rng(seed).normal(size=(size, 2))
        if self.kind == "points":
            return [10, 50] + noise / 100
        values = 20 + noise + 3 * np.sin(np.arange(size) * np.pi / 12)[:, None]
        return values if self.kind == "rows" else values[:, 0]

    def faulty(self, size=200, seed=0):
        values = self.healthy(size, seed)
        values[FAULT] = [33, 12] if self.kind == "points" else 90
        if self.kind == "numbers":
            values[100:115] = values[100]
        return values

    def shaped(self, numbers):
        numbers = np.asarray(numbers, float)
        if self.kind == "numbers":
            return numbers
        pairs = np.column_stack([numbers, numbers[::-1]])
        return pairs.clip([-180, -90], [360, 90]) if self.kind == "points" else pairs

    def readings(self, *groups):
        sizes = [len(group) for group in groups]
        time = np.concatenate([np.arange(size) * HOUR for size in sizes])
        values, offsets = np.concatenate(groups), np.cumsum([0, *sizes])
        for array in (time, values, offsets):
            array.flags.writeable = False
        time = time if self.detector.uses_time else None
        return Readings(values, offsets, None, time, time, names=("a", "b")[: values.ndim])

    def judge(self, *groups):
        return checked(self.detector, self.readings(*groups))

    def frame(self, values):
        columns = ["a"] if self.kind == "numbers" else ["a", "b"]
        time = pd.date_range("2024-01-01", periods=len(values), freq="h")
        return pd.DataFrame(values, columns=columns).assign(time=time)

    def detect(self, frame):
        roles = {"geo": {"lon": "a", "lat": "b"}} if self.kind == "points" else {}
        config = self.detector.model_dump(exclude_none=True)
        return outlier_core.detect(frame, time="time", detectors=[config], **roles).is_outlier


def checked(detector, readings, training=None):
    """The verdict, once it is seen to keep the contract."""
    verdict = detector.verdict(readings, training)
    score, rows = verdict.score, np.flatnonzero(verdict.flagged)
    assert score.shape == verdict.flagged.shape == (len(readings),)
    assert not np.isinf(score).any()
    assert not np.isnan(score[rows]).any()
    assert sum(verdict.untested.values()) == np.isnan(score).sum()
    if verdict.cutoff is not None:
        assert np.array_equal(np.abs(score) > verdict.cutoff, verdict.flagged)
    if verdict.steps:
        assert verdict.steps[getattr(detector, detector.setting)] == verdict.cutoff
    for part in verdict.band(np.arange(len(readings))):
        assert part.shape == readings.values.shape
    causes, reasons, grades = verdict.explain(rows)
    assert len(causes) == len(reasons) == len(rows)
    assert grades is None or len(grades) == len(rows)
    assert set(causes) <= set(get_args(Cause))
    assert all(reason.endswith(".") and " nan" not in reason for reason in reasons)
    return verdict


@pytest.fixture(params=CASES)
def subject(request):
    return Subject(*CASES[request.param])


@pytest.fixture
def learner(subject):
    if subject.detector.is_rule:
        pytest.skip("a rule learns nothing from the data")
    return subject


def reference(subject, *groups):
    return replace(subject.readings(*groups), is_reference=np.ones(len(groups), bool))


def test_finds_a_gross_fault_and_little_else(subject):
    subject.skip_specialist()
    flagged = subject.judge(subject.faulty()).flagged
    assert flagged[FAULT] or flagged[100:115].all()
    assert flagged.sum() < 25


@pytest.mark.parametrize("size", [0, 1, 2, 3])
def test_next_to_no_rows(subject, size):
    assert not subject.judge(subject.healthy(size)).flagged.any()


@pytest.mark.parametrize("values", [[0.3] * 6 + [0.1 + 0.2], [0.3] * 99 + [0.1 + 0.2], [7] * 50])
def test_equal_values_have_no_outlier(learner, values):
    assert not learner.judge(learner.shaped(values)).flagged.any()


def test_groups_are_judged_as_if_alone(subject):
    empty, equal = subject.healthy(0), subject.shaped([5] * 30)
    groups = [empty, subject.faulty(), subject.healthy(3), empty, equal, subject.faulty(900, 1) / 2]
    groups += [subject.healthy(20, 2), empty]
    together, alone = subject.judge(*groups), [subject.judge(group) for group in groups]
    np.testing.assert_allclose(together.score, np.concatenate([one.score for one in alone]), 1e-6)
    rows = np.flatnonzero(together.flagged)
    reasons = [told for one in alone for told in one.explain(np.flatnonzero(one.flagged)).reasons]
    assert list(together.explain(rows).reasons) == reasons


@pytest.mark.parametrize("unit", [2**-30, 2**40])
def test_the_unit_does_not_matter(learner, unit):
    if learner.kind == "points":
        pytest.skip("coordinates are always degrees")
    values = learner.faulty()
    assert np.array_equal(learner.judge(values * unit).flagged, learner.judge(values).flagged)


def test_a_reference_is_enough_to_judge_five_rows(learner):
    learner.skip_specialist()
    values = learner.healthy(205)
    values[202] = learner.faulty()[FAULT]
    batch = learner.readings(values).take(np.arange(200, 205), np.array([0, 5]))
    verdict = checked(learner.detector, batch, reference(learner, values[:200]))
    assert np.flatnonzero(verdict.flagged).tolist() == [2]


def test_angles_are_judged_on_the_circle(learner):
    learner.skip_specialist()
    if learner.kind != "numbers":
        pytest.skip("only single columns can be angles")
    values = learner.faulty()
    on_line = learner.judge(values)
    verdict = checked(learner.detector, replace(learner.readings((values - 20) % 360), period=360))
    assert verdict.flagged[FAULT]
    assert verdict.flagged.sum() <= on_line.flagged.sum() + 1
    [expected] = verdict.band(np.array([FAULT])).expected
    assert 0 <= expected < 5 or 355 < expected < 360


def test_shuffled_rows_under_a_repeated_index(subject):
    subject.skip_specialist()
    frame = subject.frame(subject.faulty())
    shuffled = frame.sample(frac=1, random_state=0)
    flags = subject.detect(shuffled.set_axis([0, 1] * 100))
    assert flags.any()
    assert flags.tolist() == subject.detect(frame)[shuffled.index].tolist()


def test_missing_values_are_left_out(subject):
    frame, missing = subject.frame(subject.faulty()), [0, 30, 31, 199]
    flags = subject.detect(frame.assign(a=frame.a.drop(missing)))
    assert not flags[missing].any()
    assert flags.drop(missing).equals(subject.detect(frame.drop(missing)))


def test_integers_are_numbers_too(subject):
    whole = subject.faulty().round()
    assert subject.detect(subject.frame(whole.astype(int))).equals(
        subject.detect(subject.frame(whole))
    )


@pytest.mark.parametrize("case", CASES)
@given(
    groups=st.lists(
        st.lists(st.sampled_from([0, 1, -1, 0.5, 1e-9, 180]) | st.floats(-1e30, 1e30), max_size=40),
        min_size=1,
        max_size=3,
    ),
    learnt=st.none() | st.integers(0, 60),
)
def test_any_numbers_keep_the_contract(case, groups, learnt):
    subject = Subject(*CASES[case])
    readings = subject.readings(*map(subject.shaped, groups))
    trusted = [subject.shaped(group[:learnt]) for group in reversed(groups)]
    checked(subject.detector, readings, None if learnt is None else reference(subject, *trusted))


def test_auto_on_values_needs_no_heavy_library():
    script = """
import sys, numpy
from outlier_core.checks import Auto
from outlier_core.stats.readings import Readings
time = numpy.arange(500)
readings = Readings(numpy.sin(time / 9), numpy.array([0, 500]), time=time)
Auto().judge(readings, readings)
print(sorted({"numba", "scipy"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
