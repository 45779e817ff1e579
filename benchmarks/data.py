"""Generated tables. The peers' environment imports this too, so it needs only NumPy and pandas."""

import numpy as np
import pandas as pd


def series(rows: int, groups: int = 1) -> pd.DataFrame:
    """A daily cycle by the minute, with a spike in a thousand rows, cut into equal groups."""
    rng = np.random.default_rng(11)
    value = 100 + 10 * np.sin(np.arange(rows) * 2 * np.pi / 1440) + rng.normal(size=rows)
    value[rng.choice(rows, rows // 1000, replace=False)] += 80
    time = pd.date_range("2000-01-01", periods=rows, freq="min")
    frame = pd.DataFrame({"time": time, "value": value.round(3)})
    return frame.assign(station=np.arange(rows) * groups // rows) if groups > 1 else frame


def track(rows: int) -> pd.DataFrame:
    """A vehicle that wanders around a city, with a wild fix in a thousand."""
    rng = np.random.default_rng(12)
    place = 0.3 * np.sin(rng.normal(0, 1e-3, (rows, 2)).cumsum(axis=0)) + [10, 50]
    place[rng.choice(rows, rows // 1000, replace=False)] += 2
    time = pd.date_range("2000-01-01", periods=rows, freq="10s")
    return pd.DataFrame({"time": time, "lon": place[:, 0].round(6), "lat": place[:, 1].round(6)})


def wide(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(13)
    values = rng.normal(50, 5, (rows, columns)) + 200 * (rng.random((rows, columns)) < 1e-4)
    return pd.DataFrame(values.round(2)).add_prefix("sensor_")
