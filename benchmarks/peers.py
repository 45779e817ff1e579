"""Prints a peer's time for a job, in the peers' environment: python -m benchmarks.peers JOB ROWS"""

import sys
import warnings
from contextlib import suppress

import numpy as np

from . import data
from .measure import best_time


def saqc_job(rows, test, **options):
    import saqc

    frame = data.series(rows).set_index("time")
    return lambda: getattr(saqc.SaQC(frame), test)("value", **options)


def stretch_job(rows, test, **options):
    import saqc

    frame = data.stretches(rows).set_index("time")
    return lambda: getattr(saqc.SaQC(frame), test)("value", **options)


def qartod_job(rows, test, timed=True, **options):
    from ioos_qc import qartod

    frame = data.stretches(rows)
    arrays = [frame[name].to_numpy() for name in ("value", "time")[: 1 + timed]]
    return lambda: getattr(qartod, test)(*arrays, **options)


def ruptures_job(rows):
    import ruptures

    values = data.stretches(rows)["value"].to_numpy()
    return lambda: ruptures.KernelCPD("linear", min_size=6).fit_predict(values, pen=5000)


def drift_job(rows):
    import saqc

    frame = data.sisters(rows).set_index("time")
    return lambda: saqc.SaQC(frame).flagDriftFromNorm(list(frame), window="7D", spread=5)


def pandera_job(rows):
    import pandera.pandas as pa

    frame = data.orders(rows // 50_000, 50_000)
    schema = pa.DataFrameSchema(
        {
            "id": pa.Column(unique=True),
            "product_id": pa.Column(checks=pa.Check.isin(range(1000))),
            "country": pa.Column(checks=pa.Check.isin(["France", "Germany", "Spain"])),
            "quantity": pa.Column(checks=pa.Check.gt(0)),
            "price": pa.Column(checks=pa.Check.between(0, 1000)),
        },
        checks=[
            pa.Check(lambda it: (it.total - it.quantity * it.price).abs() < 0.01),
            pa.Check(lambda it: it.shipped_at >= it.ordered_at),
            pa.Check(lambda it: it.total >= it.price),
        ],
        unique=["ordered_at", "product_id"],
    )

    def validate():
        with suppress(pa.errors.SchemaErrors):
            schema.validate(frame, lazy=True)

    return validate


def pointblank_job(rows):
    import pointblank as pb
    import polars as pl

    frame = pl.from_pandas(data.orders(rows // 50_000, 50_000))
    adds_up = (pl.col("total") - pl.col("quantity") * pl.col("price")).abs() < 0.01
    return lambda: (
        pb.Validate(frame)
        .rows_distinct(["id"])
        .rows_distinct(["ordered_at", "product_id"])
        .col_vals_in_set("product_id", list(range(1000)))
        .col_vals_in_set("country", ["France", "Germany", "Spain"])
        .col_vals_not_null("country")
        .col_vals_gt("quantity", 0)
        .col_vals_between("price", 0, 1000)
        .col_vals_expr(adds_up)
        .col_vals_ge("shipped_at", pb.col("ordered_at"))
        .col_vals_ge("total", pb.col("price"))
        .interrogate()
    )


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
    "spike": lambda rows: qartod_job(rows, "spike_test", timed=False, fail_threshold=20),
    "stuck": lambda rows: stretch_job(rows, "flagConstants", window=10, thresh=0.01),
    "offset": ruptures_job,
    "noise": lambda rows: stretch_job(rows, "flagByScatterLowpass", window="1h", thresh=10),
    "extreme": lambda rows: saqc_job(rows, "flagByStray"),
    "drift": drift_job,
    "rate_of_change": lambda rows: qartod_job(rows, "rate_of_change_test", threshold=0.5),
    "flatline, tolerance": lambda rows: stretch_job(rows, "flagConstants", window=10, thresh=0.01),
    "pandera": pandera_job,
    "pointblank": pointblank_job,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(best_time(JOBS[sys.argv[1]](int(sys.argv[2]))))
