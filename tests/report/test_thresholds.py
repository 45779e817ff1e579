"""The sliders promise the count that a run with their line will have."""

import html
import json
import re

import numpy as np
import pytest
import yaml

from tests.support import readings

TEXTBOOK = ["tukey", "zscore", "modified_zscore"]
REVIEWS = """from,to,key,group,verdict
,2024-03-06,,,good
2024-03-10,2024-03-10,,,bad
,,,b,good
,,a / 2024-03-07 03:00:00,,good
"""
CASES = {
    "vote": {"detectors": TEXTBOOK, "vote": "majority"},
    "abstentions": {"detectors": TEXTBOOK, "vote": "all", "group_by": "g"},
    "accept": {"accept": [{"to": "2024-03-06"}, {"where": {"g": "b"}, "columns": "other"}]},
    "rule": {"detectors": [*TEXTBOOK[:2], {"method": "range", "max": 54}, "esd"], "vote": 2},
    "auto": {"detectors": ["auto", "hampel"]},
    "joint": {"detectors": ["mahalanobis", "tukey"], "vote": "all"},
    "resampled": {"detectors": TEXTBOOK, "resample": {"every": "3h"}, "vote": 2},
    "many": {"detectors": [*TEXTBOOK, "hampel", "seasonal", "tukey"], "vote": "majority"},
    "reviews": {"reviews": "reviews.csv", "group_by": "g"},
}


@pytest.mark.parametrize("keys", CASES.values(), ids=CASES)
def test_a_run_has_the_outliers_that_the_sliders_promised(report, project, keys):
    rng = np.random.default_rng(3)
    value, other = (50 + rng.standard_t(2, (2, 400))).round(3)
    value[[100, 101]] = -9999
    data = readings(400).assign(value=value, other=other, g=["a"] * 300 + ["b"] * 95 + ["c"] * 5)
    data = data.astype({"other": object}).assign(
        other=lambda it: it["other"].mask(it.index == 7, "x")
    )
    project.write(REVIEWS, "reviews.csv")
    keys = {"time": "time", "columns": ["value", "other"], "report": {"figures": []}} | keys
    source = report(data, **keys).source
    assert "gives about" not in source

    def attributes(name, text=source):
        return list(map(html.unescape, re.findall(f'data-{name}="([^"]*)"', text)))

    outliers, entries = (json.loads(attributes(name)[0]) for name in ("outliers", "entries"))
    sliders = source.split('class="card slider"')[1:]
    for pick in (lambda n: 0, lambda n: n - 1, *[rng.integers] * 4):
        promised = outliers
        for slider in sliders:
            stop = pick(len(promised))
            entries[int(attributes("place", slider)[0])] = attributes("entry", slider)[stop]
            promised = promised[stop]
        detectors = [yaml.load(entry, yaml.BaseLoader) for entry in entries]
        assert project.run(**keys | {"detectors": detectors}).outlier_rows == promised, entries
