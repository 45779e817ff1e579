"""Prints a peer's time for a job, in the peers' environment: python -m benchmarks.peers JOB ROWS"""

import sys
import warnings

import numpy as np

from . import data
from .measure import best_time


def saqc_job(rows, test, **options):
    import saqc

    frame = data.series(rows).set_index("time")
    return lambda: getattr(saqc.SaQC(frame), test)("value", **options)


def movingpandas_job(rows):
    import movingpandas

    track = movingpandas.Trajectory(data.track(rows), 1, t="time", x="lon", y="lat", crs=4326)
    return lambda: movingpandas.OutlierCleaner(track).clean(v_max=180, units=("km", "h"))


def tukey_job(rows):
    from scikit_posthocs import outliers_iqr

    values = data.series(rows)["value"].to_numpy()
    return lambda: outliers_iqr(values, ret="outliers_indices")


def esd_job(rows):
    from scikit_posthocs import outliers_gesd

    values = data.series(rows)["value"].to_numpy()
    return lambda: outliers_gesd(values, outliers=200, hypo=True)


def seasonal_job(rows):
    from statsmodels.tsa.seasonal import STL

    values = data.series(rows)["value"].to_numpy()
    jumps = {"trend_jump": 100, "low_pass_jump": 100}
    return lambda: STL(values, period=1440, robust=True, **jumps).fit()


def mahalanobis_job(rows):
    from sklearn.covariance import EllipticEnvelope

    values = data.wide(rows, 4).to_numpy()
    return lambda: EllipticEnvelope(random_state=0).fit_predict(values)


def neighbors_job(rows):
    from sklearn.neighbors import LocalOutlierFactor

    points = np.radians(data.track(rows)[["lat", "lon"]].to_numpy())
    return lambda: LocalOutlierFactor(5, n_jobs=-1).fit_predict(points)


JOBS = {
    "auto": lambda rows: saqc_job(rows, "flagUniLOF"),
    "hampel": lambda rows: saqc_job(rows, "flagZScore", method="modified", window=49),
    "zscore": lambda rows: saqc_job(rows, "flagZScore"),
    "modified_zscore": lambda rows: saqc_job(rows, "flagZScore", method="modified"),
    "range": lambda rows: saqc_job(rows, "flagRange", max=150),
    "flatline": lambda rows: saqc_job(rows, "flagConstants", window=10),
    "tukey": tukey_job,
    "esd": esd_job,
    "seasonal": seasonal_job,
    "mahalanobis": mahalanobis_job,
    "geo_neighbors": neighbors_job,
    "geo_speed": movingpandas_job,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(best_time(JOBS[sys.argv[1]](int(sys.argv[2]))))
