"""Writes the example data beside this file: python configs/data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent


def rides() -> pd.DataFrame:
    """Twelve weeks of half-hourly ride counts, with two real events and five faults."""
    rng = np.random.default_rng(7)
    time = pd.date_range("2024-10-14", periods=84 * 48, freq="30min")
    hour = (time.hour + time.minute / 60).to_numpy()

    def peak(at: float, width: float) -> np.ndarray:
        return np.exp(-((((hour - at + 12) % 24 - 12) / width) ** 2))

    workday = 900 * peak(8.5, 2) + 650 * peak(13, 3.5) + 1150 * peak(19, 3.5)
    weekend = 950 * peak(14, 5) + 900 * peak(22, 3.5)
    level = 150 + np.where(time.day_of_week < 5, workday, weekend)
    days = ((time - time[0]) / pd.Timedelta("1D")).to_numpy()
    level *= np.interp(days, np.arange(85), rng.normal(1, 0.04, 85))
    for day, depth in ((38.55, 0.55), (72.55, 0.6)):  # a snowstorm, and Christmas
        level *= 1 - depth * np.exp(-(((days - day) / 0.45) ** 4))
    count = np.rint(level * rng.lognormal(0, 0.025, len(time))).astype(int)
    count[[700, 2950]] += [1400, 1700]
    count[1375] *= 10
    count[[2210, 2211]] = -999
    return pd.DataFrame({"timestamp": time, "rides": count})


def survey() -> pd.DataFrame:
    """A thousand households in one town, and two that were recorded in the wrong place."""
    rng = np.random.RandomState(0)
    lon, lat = rng.normal(2.44, 0.01, 1000), rng.normal(6.37, 0.01, 1000)
    return pd.DataFrame({"_longitude": [*lon, 2.35, 2.36], "_latitude": [*lat, 6.385, 6.39]})


def orders() -> pd.DataFrame:
    """Six weeks of a shop that closes on Sundays. One day is in cents, and a few rows are wrong."""
    rng = np.random.default_rng(3)
    days = pd.bdate_range("2024-09-02", periods=36, freq="C", weekmask="Mon Tue Wed Thu Fri Sat")
    day = days.repeat(rng.poisson(np.where(days.day_of_week == 5, 40, 90)))
    time = (day + pd.to_timedelta(rng.integers(9 * 60, 18 * 60, len(day)), "min")).sort_values()
    product = rng.integers(1, 13, len(day))
    price = (product * 1.5 + 2.49) * np.where(day == "2024-10-08", 100, 1)
    quantity = rng.geometric(0.5, len(day))
    country = rng.choice(["France", "Germany", "Spain"], len(day), p=[0.7, 0.2, 0.1])
    total = (quantity * price).round(2)
    total[410], product[2650], country[2700] = 5, 99, "france"
    columns = {"ordered_at": time, "product_id": product, "country": country, "quantity": quantity}
    table = pd.DataFrame(columns | {"price": price.round(2), "total": total})
    return table.rename_axis("order_id").reset_index()


if __name__ == "__main__":
    rides().to_csv(FOLDER / "rides.csv", index=False)
    survey().to_csv(FOLDER / "survey.csv", index=False)
    orders().to_parquet(FOLDER / "orders.parquet", index=False, row_group_size=500)
    pd.DataFrame({"id": range(1, 13)}).to_csv(FOLDER / "products.csv", index=False)
