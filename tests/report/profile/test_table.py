import pickle

import numpy as np
import pyarrow as pa
import pytest

from outlier_core.checks.numbers.tukey import Tukey
from outlier_core.config.dataset import Dataset
from outlier_core.model.finding import Findings
from outlier_core.model.patch import Edit, Patch
from outlier_core.model.table import Column, Groups, Table
from outlier_core.report.profile.scores import profile_scores
from outlier_core.report.profile.table import merge_profiles, profile_table
from outlier_core.stages.trial import Trial
from outlier_core.stats.readings import Readings

DATASET = Dataset(columns=["v"])


def profile(values, groups, source_rows=None, filled=None):
    """Of groups that lie in order, judged by tukey, with flagged values set to 0."""
    names, codes = np.unique(groups, return_inverse=True)
    grouping = Groups(codes.astype(np.int32), pa.table({"g": names}))
    columns = {"v": Column(values, filled=filled)}
    table = Table(len(values), columns, groups=grouping, source_rows=source_rows)
    readings = Readings(values, table.offsets, names=("v",))
    trial = Trial("tukey", Tukey(), readings, Tukey().verdict(readings), None)
    rows = np.flatnonzero(trial.verdict.flagged)
    findings = Findings.of(rows, column="v", action="median")
    patch = Patch({"v": Edit(rows, np.zeros(len(rows)))}, rows[:0], rows)
    return profile_table(table, findings, patch, [profile_scores(trial, table, DATASET)], DATASET)


def test_partitions_merge_to_the_profile_of_the_whole():
    rng = np.random.default_rng(0)
    values, groups = rng.standard_t(3, 1800), np.arange(1800) // 60
    whole = profile(values, groups)
    parts = np.split(np.arange(1800), [60, 900])
    merged = merge_profiles([profile(values[rows], groups[rows], rows) for rows in parts])

    assert (merged.rows, merged.group_count, merged.span) == (1800, 30, (0, 1799))
    assert [g.outliers for g in merged.groups] == [g.outliers for g in whole.groups]
    assert merged.scores[0].steps == whole.scores[0].steps
    peaks = [[view.peak for view in it.scores[0].close_ups] for it in (merged, whole)]
    assert peaks[0] == peaks[1]
    ours, theirs = merged.columns["v"], whole.columns["v"]
    assert ours.after.values.tolist() == theirs.after.values.tolist()
    assert ours.normality.statistic == pytest.approx(theirs.normality.statistic)
    assert ours.detail.lagged.counts.sum() + ours.detail.lagged_flags.counts.sum() == 1800 - 30


def test_each_step_counts_what_that_setting_flags():
    values = np.random.default_rng(1).standard_t(2, 5000).round()
    readings = Readings(values, np.array([0, 5000]))
    for step in profile(values, np.zeros(5000)).scores[0].steps:
        assert step.flags == Tukey(k=step.setting).verdict(readings).flagged.sum()


def test_filled_values_are_in_no_statistic():
    values = np.array([1.0, 1, 1, 1, 2, 3, 4, 5])
    filled = np.array([0, 1, 1, 1, 0, 0, 0, 0], bool)
    assert profile(values, np.zeros(8), filled=filled).distribution("v").quantile(0.5) == 3


def test_a_profile_is_small_whatever_the_rows_groups_and_flags():
    values = np.random.default_rng(2).standard_cauchy(600_000)
    assert len(pickle.dumps(profile(values, np.arange(600_000) // 30))) < 1_200_000
