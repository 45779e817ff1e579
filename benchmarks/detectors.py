"""`outlier_core.detect` on frames in memory, against other libraries and against itself."""

from functools import partial

import outlier_core

from . import data
from .measure import best_time, peer_time

ROWS = 2_000_000
OPTIONS = {
    "hampel": {"window": 49},
    "esd": {"max_outliers": 200},
    "range": {"max": 150},
    "rate_of_change": {"max": 30, "per": "1min"},
    "flatline, tolerance": {"tolerance": 0.01},
    "geo_speed": {"max_kmh": 180},
    "geo_bounds": {"box": [9, 49, 11, 51]},
}
PEERS = {
    "auto": ("SaQC flagUniLOF", ROWS),
    "hampel": ("SaQC flagZScore", ROWS),
    "geo_speed": ("MovingPandas OutlierCleaner", 100_000),
    "zscore": ("SaQC flagZScore", ROWS),
    "modified_zscore": ("SaQC flagZScore", ROWS),
    "range": ("SaQC flagRange", ROWS),
    "flatline": ("SaQC flagConstants", ROWS),
    "tukey": ("scikit-posthocs outliers_iqr", ROWS),
    "esd": ("scikit-posthocs outliers_gesd", ROWS),
    "seasonal": ("statsmodels STL", 200_000),
    "mahalanobis": ("scikit-learn EllipticEnvelope", 200_000),
    "geo_neighbors": ("scikit-learn LocalOutlierFactor", 500_000),
    "spike": ("ioos_qc spike_test", ROWS),
    "stuck": ("SaQC flagConstants", ROWS),
    "offset": ("ruptures KernelCPD", 200_000),
    "noise": ("SaQC flagByScatterLowpass", ROWS),
    "extreme": ("SaQC flagByStray", ROWS),
    "drift": ("SaQC flagDriftFromNorm", 500_000),
    "rate_of_change": ("ioos_qc rate_of_change_test", ROWS),
    "flatline, tolerance": ("SaQC flagConstants", ROWS),
}
ON_STRETCHES = ("spike", "stuck", "offset", "noise", "rate_of_change", "flatline, tolerance")


def detection(method, rows, groups=1, options=None, **keys):
    """A call that runs one detector on data that suits it."""
    if method.startswith("geo_"):
        frame, keys = data.track(rows), {"time": "time", "geo": {"lon": "lon", "lat": "lat"}}
    elif method == "mahalanobis":
        frame = data.wide(rows, 4)
    elif method == "inconsistent":
        frame, keys = data.sisters(rows), {"time": "time"}
    elif method == "drift":
        frame = data.sisters(rows).melt("time", var_name="sensor")
        keys = {"time": "time", "group_by": "sensor"}
    else:
        frame = data.stretches(rows) if method in ON_STRETCHES else data.series(rows, groups)
        keys |= {"time": "time", "group_by": ["station"] * (groups > 1)}
    detector = {"method": method.partition(",")[0], **(options or OPTIONS.get(method, {}))}
    return lambda: outlier_core.detect(frame, detectors=[detector], **keys).is_outlier


def against_peers():
    for method, (peer, rows) in PEERS.items():
        theirs = peer_time(method, rows)
        ours = best_time(detection(method, rows))
        yield (
            f"{method}, {rows:,} rows",
            f"{ours:.3f} s; {peer} {theirs:.3f} s; {theirs / ours:.1f}× faster",
        )
    narrow, broad = (
        best_time(detection("hampel", ROWS, options={"window": w})) for w in (49, 1441)
    )
    yield "hampel, window of 1,441", f"{broad:.3f} s; {broad / narrow:.1f}× the cost of 49"


def many_groups():
    methods = ("tukey", "zscore", "modified_zscore", "hampel", "auto")
    jobs = {method: partial(detection, method) for method in methods}
    jobs["resampling"] = partial(detection, "range", resample={"every": "15min"})
    for name, job in jobs.items():
        one, many = (best_time(job(ROWS, groups)) for groups in (1, 20_000))
        yield f"{name}, 20,000 groups", f"{many:.3f} s; {many / one:.1f}× one group"
