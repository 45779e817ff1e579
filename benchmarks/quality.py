"""Scores `auto` on further shapes and real series: python benchmarks/quality.py [SEED ...]

Faults are planted and counted by ../shared/quality, and the real series come from ../shared/data.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "quality"))

from faults import Case, column_case, points_case, series_case  # noqa: E402
from score import default_detector, headline, score  # noqa: E402

ROWS = 5000


def cases(seed):
    rng = np.random.default_rng(seed)
    for kind in (columns, series, short_series, real_series, points, many_groups):
        yield from kind(rng)


def columns(rng, n=ROWS):
    modes = rng.choice([5, 40, 300], n, p=[0.7, 0.27, 0.03])
    shapes = {
        "incomes": rng.lognormal(10, 1.2, n).round(),
        "claims": (1 + rng.pareto(2.5, n)) * 500,
        "percentages": 100 * rng.beta(8, 1.5, n),
        "uniform": rng.uniform(-5, 5, n),
        "overdispersed counts": rng.negative_binomial(1.5, 0.1, n),
        "rare events": rng.poisson(0.05, n),
        "ratings": rng.choice([1, 2, 3, 4, 5], n, p=[0.05, 0.05, 0.1, 0.2, 0.6]),
        "mostly zero": np.where(rng.random(n) < 0.95, 0, rng.lognormal(3, 1, n)).round(2),
        "three modes": modes * rng.normal(1, 0.05, n),
        "heavy returns": rng.standard_t(3, n),
        "errors": rng.laplace(0, 2, n),
        "wind speeds": 7 * rng.weibull(2, n),
        "left skew": 100 - rng.gamma(2, 4, n),
        "thirty readings": rng.normal(70, 5, 30).round(1),
        "sixty prices": rng.lognormal(3, 0.6, 60).round(2),
        "two hundred waits": rng.exponential(5, 200),
    }
    for name, values in shapes.items():
        yield column_case(name, values, rng)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.exponential(600, n).cumsum(), "s")
    sales = column_case("timed sales", rng.lognormal(3, 0.9, n).round(2), rng)
    frames = (frame.assign(time=time) for frame in (sales.clean, sales.faulty))
    yield Case(sales.name, sales.kind, *frames, sales.truth, {"time": "time"})


def series(rng, n=ROWS):
    t, hourly = np.arange(n), pd.date_range("2023-03-01", periods=n, freq="h")
    day, week = np.sin(2 * np.pi * t / 24), np.sin(2 * np.pi * t / 168)

    def noise(size=1):
        return rng.normal(0, 1, n) * size

    regimes = np.repeat(rng.choice([0.3, 1, 4], 10), n // 10)
    swell, by_day = np.exp(1.2 * np.sin(t / 300)), 1.2 + day
    level = 200 * (1.1 + np.sin(t / 150))
    sun = np.maximum(day, 0) * (400 + 100 * np.sin(t / 900))
    drift = pd.Series(noise()).ewm(alpha=0.1, adjust=False).mean().to_numpy() * 10
    switch = np.repeat(np.arange(n) % 2, rng.integers(10, 40, n))[:n]
    shapes = {
        "white noise": (20 + noise(), 1),
        "two cycles": (100 + 15 * day + 25 * week + noise(), 1),
        "steep cycle": (500 + 200 * day + noise(), 1),
        "odd period": (100 + 60 * np.sin(2 * np.pi * t / 37.3) + noise(), 1),
        "steep trend": (10 * t + noise(), 1),
        "wandering": (50 + drift, 1),
        "noise regimes": (50 + 5 * day + noise(regimes), regimes),
        "swelling noise": (50 + noise(swell), swell),
        "noisy afternoons": (50 + 0.01 * t + noise(by_day), by_day),
        "noise with level": (level + noise(0.03 * level), 0.03 * level),
        "running total": (rng.gamma(4, 2, n).cumsum(), 4),
        "meter with a cycle": (rng.poisson(30 + 20 * day).cumsum(), 7),
        "tank": (100 - 0.7 * (t % 130) + noise(0.3), 0.3),
        "thermostat": (10 + 40 * switch + noise(), 1),
        "solar": (sun + noise(5) * (sun > 0), 5),
        "nightly job": (10 + 80 * (t % 24 == 2) + noise(), 1),
        "whole degrees": ((15 + 6 * np.sin(t / 90) + noise(0.3)).round(), 0.6),
        "low counts": (rng.poisson(3 + 2 * day), np.sqrt(3 + 2 * day)),
        "heavy noise": (30 + 8 * day + rng.standard_t(6, n), 1.5),
        "stock price": (price := 100 * np.exp(noise(0.01).cumsum()), 0.01 * price),
    }
    for name, (values, size) in shapes.items():
        yield series_case(name, hourly, values, rng, size)

    kept = (rng.random(n) > 0.15) & (t % 700 > 60)
    yield series_case("gaps", hourly[kept], (40 + 20 * day + noise())[kept], rng, 1)
    local = hourly.tz_localize("UTC").tz_convert("Europe/Berlin")
    shop = 10 + 50 * ((local.hour >= 9) & (local.hour < 19) & (local.day_of_week < 6))
    yield series_case("shop in summer time", local, shop + noise(), rng, 1)
    minutes = pd.date_range("2024-01-01", periods=n, freq="min")
    yield series_case("minutes", minutes, 9 * np.sin(t / 229) + noise(0.2), rng, 0.2)
    seconds = rng.exponential(60, n).cumsum()
    random = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    yield series_case("random times", random, 8 * np.sin(seconds / 900) + noise(0.3), rng, 0.3)


def short_series(rng):
    t = np.arange(730)
    days = pd.date_range("2022-01-01", periods=730)
    sales = 200 + 0.1 * t + 60 * (days.day_of_week >= 5) + 30 * np.sin(2 * np.pi * t / 365)
    yield series_case("two years of days", days, sales + rng.normal(0, 5, 730), rng, 5)
    t = np.arange(240)
    months = pd.date_range("2000-01-01", periods=240, freq="MS")
    riders = 100 + t + 30 * np.sin(2 * np.pi * t / 12) + rng.normal(0, 2, 240)
    yield series_case("twenty years of months", months, riders, rng, 2)
    hours = pd.date_range("2024-01-01", periods=240, freq="h")
    warmth = 12 + 5 * np.sin(2 * np.pi * t / 24) + rng.normal(0, 0.4, 240)
    yield series_case("ten days of hours", hours, warmth, rng, 0.4)


def real_series(rng):
    air = pd.read_csv(SHARED / "data/AirQualityUCI.csv", sep=";", decimal=",").dropna(subset="Date")
    time = pd.to_datetime(air.Date + air.Time, format="%d/%m/%Y%H.%M.%S")
    for name in (
        *("CO(GT)", "PT08.S1(CO)", "PT08.S2(NMHC)", "NOx(GT)", "PT08.S3(NOx)", "NO2(GT)"),
        *("PT08.S4(NO2)", "PT08.S5(O3)", "RH", "AH"),
    ):
        real = (air[name] > -200).to_numpy()
        yield series_case(f"air {name}", time.to_numpy()[real], air[name].to_numpy()[real], rng)
    logger = pd.read_csv(SHARED / "data/campbell_toa5.dat", skiprows=[0, 2, 3], na_values="NAN")
    for name in ("AirTC_Avg", "RH_Avg", "BP_kPa_Avg", "WS_ms_Avg"):
        real = logger[logger[name].abs() < 7999]
        time = pd.to_datetime(real.TIMESTAMP).to_numpy()
        yield series_case(f"logger {name}", time, real[name].to_numpy(), rng)
    solar = pd.read_parquet(SHARED / "data/pv_system50_ac_power_DST.parquet").dropna()[:30_000]
    time, power = (solar[name].reset_index(drop=True) for name in solar.columns[:2])
    yield series_case("solar power", time, power.to_numpy(), rng)


def points(rng, n=ROWS):
    def scatter(metres, size=n):
        return rng.normal(0, 1, size) * metres / 111_000

    village = rng.choice(40, n, p=(weights := rng.pareto(1.5, 40) + 0.1) / weights.sum())
    lon, lat = rng.uniform(76, 80, 40)[village], rng.uniform(10, 14, 40)[village]
    yield points_case("forty villages", lon + scatter(400), lat + scatter(400), rng)
    yield points_case("stations", lon, lat, rng)
    yield points_case("field", rng.uniform(5, 5.01, n), rng.uniform(52, 52.01, n), rng)
    yield points_case("near the pole", rng.uniform(-180, 180, n), 90 - np.abs(scatter(9e4)), rng)
    turn = rng.uniform(0, 2 * np.pi, n)
    ring = 12.5 + 0.1 * np.cos(turn) + scatter(30), 41.9 + 0.08 * np.sin(turn) + scatter(30)
    yield points_case("ring road", *ring, rng)
    rounded = (151.2 + scatter(4000)).round(2), (-33.9 + scatter(4000)).round(2)
    yield points_case("rounded", *rounded, rng)
    yield points_case("at Greenwich", -0.05 + scatter(9000), 51.5 + scatter(6000), rng)
    yield points_case("on the equator", 32.6 + scatter(9000), 0.05 + scatter(9000), rng)
    yield points_case("a continent", 15 + scatter(6e5), 48 + scatter(4e5), rng)
    spread = np.where(rng.random(n) < 0.9, 800, 15_000)
    yield points_case("town and country", 28 + scatter(spread), -26 + scatter(spread), rng)
    yield points_case("eighty plots", 36.8 + scatter(900, 80), -1.3 + scatter(900, 80), rng)
    heading, moving = rng.normal(0, 0.1, n).cumsum(), np.sin(np.arange(n) / 200) > -0.3
    lon, lat = ((0.001 * way(heading) * moving).cumsum() + scatter(5) for way in (np.cos, np.sin))
    van = points_case("a van's track", 8 + lon, 50 + lat, rng)
    time = pd.date_range("2024-01-01", periods=n, freq="10s")
    frames = (frame.assign(time=time) for frame in (van.clean, van.faulty))
    yield Case(van.name, van.kind, *frames, van.truth, van.roles | {"time": "time"})


def many_groups(rng):
    def joined(name, parts):
        frames = (
            pd.concat([getattr(part, which).assign(site=site) for site, part in enumerate(parts)])
            for which in ("clean", "faulty")
        )
        truth = np.concatenate([part.truth for part in parts])
        return Case(name, parts[0].kind, *frames, truth, parts[0].roles | {"group_by": ["site"]})

    sizes = rng.lognormal(3, 1, 40)
    shops = [column_case("", size * rng.gamma(6, 1, 50), rng) for size in sizes]
    yield joined("forty shops", shops)
    hours = pd.date_range("2024-01-01", periods=200, freq="h")
    day = np.sin(2 * np.pi * np.arange(200) / 24)
    sensors = [size * (30 + 5 * day + rng.normal(0, 1, 200)) for size in sizes]
    parts = [
        series_case("", hours, one, rng, size) for one, size in zip(sensors, sizes, strict=True)
    ]
    yield joined("forty sensors", parts)


if __name__ == "__main__":
    seeds = [int(word) for word in sys.argv[1:]] or [0, 1, 2]
    table = score(default_detector, (case for seed in seeds for case in cases(seed)))
    print(table.groupby(["kind", "case"], sort=False).mean().round(3).to_string())
    print("; ".join(f"{name} {figure:.3f}" for name, figure in headline(table).items()))
