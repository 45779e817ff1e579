import numpy as np
import pandas as pd
import pytest

from outlier_core import ConfigError, clean, detect
from tests.support import readings

LADDER = pd.DataFrame({"v": [*np.linspace(0, 1, 41), 1.7, 2.4, 9.0]})
PANEL = [{"method": "tukey", "k": k} for k in (1, 2, 5)]


def flagged(frame, **keys):
    return np.flatnonzero(detect(frame, **keys).is_outlier).tolist()


@pytest.mark.parametrize(
    ("vote", "rows"), [("any", [41, 42, 43]), ("majority", [42, 43]), (2, [42, 43]), ("all", [43])]
)
def test_votes(vote, rows):
    assert flagged(LADDER, detectors=PANEL, vote=vote) == rows


def test_rules_count_whatever_the_vote():
    assert flagged(LADDER, detectors=[*PANEL, {"method": "range", "min": 0.01}], vote="all") == [
        0,
        43,
    ]


def test_a_detector_that_cannot_test_does_not_vote_for_the_value():
    found = detect(
        pd.DataFrame({"v": [20, 21, 19, 20, 22, 5000]}), detectors=["tukey", "zscore"], vote="all"
    )
    assert found.findings["row"].tolist() == [5]
    assert found.untested[["detector", "values"]].to_numpy().tolist() == [["zscore", 6]]


def test_interleaved_groups_with_a_repeated_index():
    frame = pd.DataFrame({"g": list("AAAAABBBBB"), "v": [1, 2, 3, 2, 99, 98, 99, 100, 99, 101]})
    frame = frame.sample(frac=1, random_state=0).set_axis([0, 1] * 5)
    found = detect(frame, group_by="g", detectors=["tukey"])
    assert frame[found.is_outlier.to_numpy()].to_numpy().tolist() == [["A", 99]]
    assert found.is_outlier.index.equals(frame.index)


def test_a_blank_group_is_a_group_too():
    frame = pd.DataFrame({"g": ["A"] * 5 + [None] * 5, "v": [98, 99, 100, 99, 101, 1, 2, 3, 2, 99]})
    assert flagged(frame, group_by="g", detectors=["tukey"]) == [9]


@pytest.mark.parametrize("zone", [None, "Pacific/Auckland"])
def test_a_bare_date_accepts_its_whole_local_day(zone):
    frame = readings(spikes=[23, 24, 47, 48])
    frame["time"] = frame["time"].dt.tz_localize(zone)
    accept = {"from": "2024-03-02", "to": "2024-03-02", "note": "festival"}
    found = detect(frame, time="time", detectors=["tukey"], accept=accept)
    assert found.findings["action"].tolist() == ["flag", "accepted", "accepted", "flag"]
    assert "festival" in found.findings["reason"][1]
    assert clean(frame, found, "drop").index.symmetric_difference(frame.index).tolist() == [23, 48]


def test_accept_by_value_tells_ids_apart():
    frame = readings(spikes=[0, 1]).assign(rig=["007", "7"] + ["1"] * 198)
    keys = {"columns": ["value"], "detectors": ["tukey"]}
    assert flagged(frame, accept={"where": {"rig": "007"}}, **keys) == [1]
    assert flagged(frame, accept={"where": {"rig": 7}}, **keys) == [0]


def test_keys_follow_a_row_wherever_it_moves():
    frame = readings(spikes=[5]).assign(ride=[f"r{n}" for n in range(200)])
    for roles in ({}, {"time": "time"}, {"key": "ride"}):
        keys = {
            detect(rows, detectors=["tukey"], **roles).findings["key"].item()
            for rows in (frame, frame[::-1])
        }
        assert len(keys) == 1
    assert keys == {"r5"}


@pytest.mark.parametrize("detector", ["tukey", "zscore", "auto"])
def test_a_reference_judges_a_batch_too_small_to_judge_itself(project, detector):
    reference = project.write(readings(500).assign(g="a"))
    batch = readings(4, seed=1, start="2025-01-01").assign(g="a")
    keys = {"time": "time", "group_by": "g", "detectors": [detector], "reference": reference}
    assert flagged(batch, **keys) == []
    assert flagged(batch.assign(value=batch["value"] * 1.8 + 32), **keys) == [0, 1, 2, 3]


def test_a_reference_may_be_a_frame_of_plain_values():
    batch = readings(3, spikes=[1])
    assert flagged(batch, time="time", reference=readings(300)[["value"]]) == [1]


def test_names_match_whatever_their_case_and_spaces():
    frame = readings(spikes=[3]).rename(columns={"value": " Air Temp"})
    found = detect(frame, time="TIME", columns=["air_temp"], detectors=["tukey"])
    assert found.findings["column"].tolist() == [" Air Temp"]


def test_a_detectors_own_column_is_not_given_to_the_others():
    frame = readings(spikes=[3]).assign(other=[1.5] * 199 + [90])
    detectors = ["tukey", {"method": "range", "min": 0, "columns": ["other"]}]
    assert flagged(frame, columns=["value"], detectors=detectors) == [3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time": "tme", "columns": ["valu"]}, r"(?s)Did you mean 'value'.*Did you mean 'time'"),
        ({"detectors": ["geo_mad"]}, "needs coordinates"),
        ({"exclude": ["value"], "detectors": ["tukey"]}, "found no column"),
        ({"report": {"columns": ["valu"]}}, "Did you mean 'value'"),
        ({"vote": 2}, "only 1 can be cast"),
        ({"detector": "tukey"}, "Did you mean 'detectors'"),
    ],
)
def test_what_cannot_be_checked_is_refused(keys, message):
    with pytest.raises(ConfigError, match=message):
        detect(readings(), **keys)
