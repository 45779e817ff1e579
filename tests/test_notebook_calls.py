"""What the Python calls offer beside findings: suggested keys, scores, and the index as time."""

import numpy as np
import pandas as pd
import pytest

import outlier_core
from tests.support import readings


def test_dir_lists_the_calls():
    assert {"read", "detect", "clean", "suggest", "Found"} <= set(dir(outlier_core))


def test_suggest_gives_the_same_keys_for_a_file_and_its_frame(project):
    frame = pd.concat([readings(seed=at).assign(station=name) for at, name in enumerate("AB")])
    keys = outlier_core.suggest(project.write(frame))
    assert (keys["time"], keys["group_by"]) == ("time", ["station"])
    assert outlier_core.suggest(frame) == keys
    assert not outlier_core.suggest(frame, group_by=[]).get("group_by")


def test_scores_follow_the_frame_s_index_and_are_blank_where_untested():
    frame = readings(spikes=[9]).sample(frac=1, random_state=0)
    frame.loc[3, "value"] = np.nan
    scores = outlier_core.detect(frame, time="time", detectors=["zscore", "auto"]).scores
    assert list(scores.columns) == [("zscore", "value"), ("auto", "value")]
    expected = (frame.value - frame.value.mean()) / frame.value.std()
    pd.testing.assert_series_equal(scores["zscore", "value"], expected, check_names=False)
    assert scores["auto", "value"].idxmax() == 9


@pytest.mark.parametrize("name", [None, "time"])
def test_a_datetime_index_is_the_time_unless_told_otherwise(name):
    frame = readings(spikes=[9]).set_index("time").rename_axis(name)
    assert list(outlier_core.detect(frame).findings.time) == [frame.index[9]]
    assert outlier_core.detect(frame, time=None).findings.time.isna().all()
    later = frame.assign(sent=frame.index + pd.Timedelta("1D"))
    assert list(outlier_core.detect(later, time="sent").findings.time) == [later.sent.iloc[9]]
