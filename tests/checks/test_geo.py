"""Points: the stated methods, and `auto`."""

import json

import numpy as np
import pandas as pd
import pytest

from outlier_core.model.errors import ConfigError

SQUARE_WITH_HOLE = {
    "type": "Polygon",
    "coordinates": [
        [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]],
        [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]],
    ],
}


def town(rng, lon, lat, size=500):
    return rng.normal([lon, lat], 0.01, (size, 2))


def drive(rng, size=400):
    heading = rng.normal(0, 0.1, size).cumsum()
    return [8, 50] + 0.001 * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0)


def test_survey_points(flagged):
    legacy = np.random.RandomState(0)
    points = np.column_stack([legacy.normal(2.44, 0.01, 1000), legacy.normal(6.37, 0.01, 1000)])
    points = np.vstack([points, [(2.35, 6.385), (2.36, 6.39)]])
    assert flagged(points, "geo_mad") == [54, 446, 589, 1000, 1001]
    for method, settings in (("geo_mad", {"threshold": 3.5}), ("auto", {}), ("geo_neighbors", {})):
        assert flagged(points, method, **settings) == [1000, 1001]


@pytest.mark.parametrize("method", ["geo_mad", "geo_neighbors", "auto"])
@pytest.mark.parametrize("lowest", [-180, 0])
def test_the_180th_meridian_splits_nothing(flagged, rng, method, lowest):
    points = np.vstack([town(rng, 180, -17), [(179, -17)]])
    points[:, 0] = (points[:, 0] - lowest) % 360 + lowest
    assert flagged(points, method, **{"threshold": 5} if method == "geo_mad" else {}) == [500]


@pytest.mark.parametrize("method", ["geo_neighbors", "auto"])
def test_a_point_between_towns_is_isolated(judge, rng, method):
    points = np.vstack([town(rng, 10, 50), town(rng, 16, 48), town(rng, 12, 54, 20), [(10.8, 50)]])
    found = judge(points, method)
    assert (set(found.row), set(found.cause)) == ({1020}, {"isolated"})


def test_the_whole_world_and_a_grid_are_healthy(flagged, rng):
    world = np.column_stack(
        [rng.uniform(-180, 180, 2000), np.degrees(np.arcsin(rng.uniform(-1, 1, 2000)))]
    )
    assert flagged(world) == []
    assert flagged([(x, y) for x in range(-5, 6) for y in range(-5, 6)]) == []


def test_auto_names_causes_and_corrects_them(judge, rng):
    true = town(rng, -74, 40.7)
    points = true.copy()
    points[:30], points[30:50], points[50], points[51] = (
        0,
        true[30:50, ::-1],
        true[50] * [-1, 1],
        (20, 5),
    )
    found = judge(points)
    causes = found.groupby("row").cause.first().tolist()
    assert causes == ["zero_zero"] * 30 + ["swapped"] * 20 + ["sign_flip", "isolated"]
    expected = found.pivot(index="row", columns="column", values="expected")[["lon", "lat"]]
    np.testing.assert_array_equal(expected.loc[30:50], true[30:51])
    assert expected.loc[:29].isna().all(axis=None)


def test_one_stray_from_a_fixed_station(flagged):
    assert flagged([(10, 50)] * 40 + [(10.00001, 50), (12, 51)]) == [41]


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("geo_speed", {"max_kmh": 100})])
def test_jumps_on_a_track(judge, rng, method, settings):
    points = drive(rng)
    true, wrong = points.copy(), [0, 100, 102, 200, 201, 202]
    points[wrong] += 0.03
    points[150] = true[300]
    found = judge(points, method, every="10s", **settings)
    assert (sorted(set(found.row)), set(found.cause)) == (sorted([*wrong, 150]), {"too_fast"})
    repaired = found[found.row == 201].set_index("column").expected[["lon", "lat"]]
    np.testing.assert_allclose(repaired, true[201], atol=5e-4)


def test_a_bad_first_fix_does_not_condemn_the_rest(flagged):
    points = [(lon, 0) for lon in (5, 0, 0.001, 0.002, 0.003)]
    assert flagged(points, "geo_speed", every="10s", max_kmh=180) == [0]


def test_a_long_run_of_wrong_fixes_does_not_cut_the_track(flagged, rng):
    points = drive(rng, 1200)
    points[400:700] = (60, 10)
    assert flagged(points, "geo_speed", every="10s", max_kmh=100) == list(range(400, 700))


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("geo_speed", {"max_kmh": 40})])
def test_equal_times_may_be_a_tick_apart(flagged, method, settings):
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 2, 2, 3, 4], "min")
    assert (
        flagged([(32, 30 + 0.00315 * at) for at in range(6)], method, time=time, **settings) == []
    )


def test_a_box_may_cross_the_180th_meridian(flagged):
    points = [(175, -15), (-175, -15), (185, -15), (170, -10), (160, -15), (175, 0)]
    assert flagged(points, "geo_bounds", box=[170, -20, -170, -10]) == [4, 5]


def test_a_polygon_has_edges_and_holes(flagged, tmp_path):
    path = tmp_path / "area.geojson"
    features = [{"type": "Feature", "geometry": shape} for shape in (None, SQUARE_WITH_HOLE)]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    points = [(3, 3), (4, 4), (2, 0), (0.5, 1), (1.5, 1.5), (5, 2)]
    for polygon in (path, SQUARE_WITH_HOLE):
        assert flagged(points, "geo_bounds", polygon=polygon) == [4, 5]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either box or polygon"),
        ({"box": [0, 5, 1, 4]}, "south is above"),
        ({"polygon": "absent.geojson"}, "cannot be read"),
        ({"polygon": {"type": "Point", "coordinates": [1, 2]}}, "must hold a Polygon"),
        ({"polygon": {"type": "Polygon"}}, "not valid GeoJSON"),
    ],
)
def test_a_wrong_area_is_explained(judge, settings, message):
    with pytest.raises(ConfigError, match=message):
        judge([(1, 1)], "geo_bounds", **settings)
