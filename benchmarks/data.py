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


def stretches(rows: int) -> pd.DataFrame:
    """The series, with a frozen, an offset and a noisy stretch in every 50,000 rows."""
    frame, place = series(rows), np.arange(rows) % 50_000 // 300
    value = frame["value"].mask(place == 20).ffill() + 40 * (place == 60)
    noise = np.random.default_rng(14).normal(0, 15, rows)
    return frame.assign(value=(value + noise * (place == 100)).round(3))


def sisters(rows: int) -> pd.DataFrame:
    """Four sensors that measure the same thing, a column each."""
    frame, noise = series(rows), np.random.default_rng(15).normal(size=(4, rows))
    return frame[["time"]].assign(**{f"sensor_{n}": frame["value"] + noise[n] for n in range(4)})


def orders(days: int, a_day: int, first_day: int = 0) -> pd.DataFrame:
    rng, number = np.random.default_rng(first_day), np.arange(days * a_day) + first_day * a_day
    time = pd.Timestamp("2020-01-01") + pd.to_timedelta(number * 86_400 // a_day, "s")
    quantity, price = rng.geometric(0.4, len(number)), rng.lognormal(2, 0.5, len(number)).round(2)
    return pd.DataFrame(
        {
            "id": number,
            "ordered_at": time,
            "shipped_at": time + pd.to_timedelta(rng.integers(1, 5, len(number)), "D"),
            "product_id": rng.integers(0, 1000, len(number)),
            "country": pd.Index(["France", "Germany", "Spain"])[rng.integers(0, 3, len(number))],
            "quantity": quantity,
            "price": price,
            "total": (quantity * price).round(2) + (rng.random(len(number)) < 1e-4),
        }
    )
