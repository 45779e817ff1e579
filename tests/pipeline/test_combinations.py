"""Any mix of keys on any untidy table ends in a result that adds up, or in a clear refusal."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from tests.support import Project, failed

ACTIONS = ["flag", "drop", "blank", "median", "clip", "interpolate", "expected"]
DETECTORS = [
    *("auto", "tukey", "zscore", "modified_zscore", "hampel", "seasonal", "esd", "mahalanobis"),
    *("flatline", "geo_mad", "geo_neighbors", {"method": "range", "min": 0, "max": 60}),
    {"method": "geo_speed", "max_kmh": 100},
]
RESAMPLING = st.fixed_dictionaries(
    {"every": st.sampled_from(["20min", "5h", "D", "2B", "W", "M"])},
    optional={
        "agg": st.sampled_from(["sum", "median", "count", ["min", "last"], {"note": "first"}]),
        "fill": st.sampled_from(["ffill", "bfill", "interpolate"]),
        "when": st.just("after_cleaning"),
    },
)
KEYS = st.fixed_dictionaries(
    {
        "time": st.just("t"),
        "geo": st.just({"lon": "lon", "lat": "lat"}),
        "source": st.sampled_from(["data.csv", "data.parquet"]),
        "detectors": st.lists(st.sampled_from(DETECTORS), min_size=1, max_size=3),
        "clean": st.sampled_from(ACTIONS),
        "fail_if": st.just({"changed_share": 1}),
    },
    optional={
        "group_by": st.just("g"),
        "resample": RESAMPLING,
        "vote": st.sampled_from(["majority", "all"]),
        "circular": st.just({"a": 360}),
        "missing": st.just([7]),
        "reference": st.just("data.parquet"),
        "check_last": st.just("1D"),
        "accept": st.just([{"from": "2024-03-30", "to": "2024-03-30"}]),
        "destination": st.sampled_from(["out.csv", "out.parquet", "out.jsonl"]),
    },
)


def untidy_table(seed, rows):
    rng = np.random.default_rng(seed)

    def spoilt(values, *faults):
        column = pd.Series(values)
        for fault in faults:
            column = column.mask(rng.random(rows) < rng.choice([0, 0.03, 0.2]), fault)
        return column

    hours = np.arange(rows) if rng.random() < 0.5 else rng.integers(0, 200, rows)
    time = pd.Timestamp("2024-03-29", tz=rng.choice([None, "Europe/Berlin"]))
    return pd.DataFrame(
        {
            "t": spoilt(time + pd.to_timedelta(hours, "h"), pd.NaT),
            "g": spoilt(rng.choice(["x", "y", "<b>"], rows), None),
            "a": spoilt(rng.normal(30, 2, rows).round(2), np.nan, 300, -9999, np.inf),
            "b": spoilt(rng.integers(3, 40, rows), 5000),
            "lon": spoilt((rng.normal(180, 0.1, rows) + 180) % 360 - 180, np.nan, 0),
            "lat": spoilt(rng.normal(-17, 0.1, rows), 401, 0),
            "note": "as it was",
        }
    )


def check_run(keys, seed, rows):
    with TemporaryDirectory() as folder:
        project = Project(Path(folder))
        for name in ("data.csv", "data.parquet"):
            project.write(untidy_table(seed, rows), name)
        summary = project.run(**keys)
        assert summary.exit_code < 3, summary.error
        assert not {check.name for check in summary.checks if check.kind == "validation"} & failed(
            summary
        )
        if summary.published and "resample" not in keys:
            assert summary.rows_written + summary.dropped_rows == rows
        return summary


@given(KEYS, st.integers(0, 999), st.sampled_from([0, 1, 2, 7, 60, 300]))
def test_runs_add_up(keys, seed, rows):
    check_run(keys, seed, rows)
