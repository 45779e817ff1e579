import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from outlier_core import OutlierError, read, suggest
from outlier_core.io.snapshot import Dialect
from outlier_core.io.writing import write_file

HOURS, NAMES = 120, ["Arno", "Brae", "Çay"]
LAYOUTS = ["single", "station first", "time first", "padded", "contiguous", "indexed"]
SPIKE, GAP = 40, 7


def temperatures():
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, (3, HOURS))
    values = np.ma.array(np.array([[5], [15], [25]]) + noise).round(2)
    values[0, SPIKE], values[0, GAP] = 24, np.ma.masked
    return values


def save(path, layout, kind="NETCDF4"):
    """The first station has a gap, and a spike that is normal for the last."""
    values, hours = temperatures(), np.arange(HOURS)
    with netCDF4.Dataset(path, "w", format=kind) as file:

        def add(name, dtype, axes, content, fill=None, **attributes):
            variable = file.createVariable(name, dtype, axes, fill_value=fill)
            variable.setncatts(attributes)
            variable[...] = content

        file.setncatts({"title": "Three rivers", "featureType": "timeSeries"})
        sizes = {"station": 3, "time": HOURS, "obs": 3 * HOURS, "more": HOURS + 5, "letters": 5}
        for name, size in sizes.items():
            file.createDimension(name, size)
        file.createVariable("crs", "i4").grid_mapping_name = "latitude_longitude"
        time_axes = axes = ("time",)
        if layout == "single":
            values = values[0]
        elif layout == "station first":
            axes = ("station", "time")
        elif layout == "time first":
            axes, values = ("time", "station"), values.T
        elif layout == "padded":
            time_axes = axes = ("station", "more")
            padding = np.ma.masked_all((3, 5))
            hours, values = (np.ma.hstack([it, padding]) for it in ([hours] * 3, values))
        elif layout == "contiguous":
            time_axes, axes, hours, values = ("obs",), ("obs",), np.tile(hours, 3), values.ravel()
            add("row_size", "i4", ("station",), [HOURS] * 3, sample_dimension="obs")
        else:
            time_axes, axes, hours, values = ("obs",), ("obs",), hours.repeat(3), values.T.ravel()
            add("at", "i4", ("obs",), np.tile(range(3), HOURS), instance_dimension="station")
        if layout != "single":
            letters = np.array([name.encode() for name in NAMES], "S5").view("S1").reshape(3, 5)
            add("name", "S1", ("station", "letters"), letters, cf_role="timeseries_id")
            add("alt", "f4", ("station",), [10, 20, 3000])
        add("time", "f8", time_axes, hours / 24, units="days since 2024-03-01 00:00:00")
        values = np.ma.array(values.filled(0), mask=values.mask)
        add("temp", "i2", axes, values, -999, units="degC", scale_factor=0.01)
        add("temp_qc", "i1", axes, np.arange(values.size).reshape(values.shape) % 3, flag_masks=1)
    return path


def run(project, layout, kind="NETCDF4", **keys):
    path = save(project.folder / "a.nc", layout, kind)
    return project.run(source="a.nc", **suggest(path) | keys)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_one_table(tmp_path, layout, kind):
    path = save(tmp_path / "a.nc", layout, kind)
    keys = suggest(path)
    frame = read(path, **keys)
    assert (keys["time"], keys["columns"]) == ("time", ["temp"])
    if layout != "single":
        assert frame.groupby(keys["group_by"])["name"].first().tolist() == NAMES
        frame = frame[frame["name"] == "Arno"]
    assert frame["time"].tolist() == list(
        pd.date_range("2024-03-01", periods=HOURS, freq="h", tz="UTC")
    )
    np.testing.assert_allclose(frame["temp"], temperatures()[0].filled(np.nan))


@pytest.mark.parametrize(("action", "new"), [("median", 500), ("blank", -999), ("drop", -999)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_outlier_changes_in_the_file(project, layout, action, new):
    summary = run(project, layout, clean=action)
    with (
        netCDF4.Dataset(project.folder / "a.nc") as old,
        netCDF4.Dataset(summary.paths.cleaned) as out,
    ):
        for file in (old, out):
            file.set_auto_maskandscale(False)
        assert out.__dict__ == old.__dict__
        assert list(out.variables) == [*old.variables, "is_outlier"]
        for name, variable in old.variables.items():
            assert out[name].__dict__ == variable.__dict__
            assert name == "temp" or np.array_equal(out[name][...], variable[...])
        changed = out["temp"][...] != old["temp"][...]
        assert old["temp"][...][changed].tolist() == [2400]
        assert out["temp"][...][changed] == pytest.approx([new], abs=5)
        assert np.array_equal(out["is_outlier"][...] == 1, changed)
    if action == "drop":
        assert read(summary.paths.rejected)["temp"].tolist() == [24]


def test_a_resampled_table_keeps_the_attributes_that_still_hold(project):
    summary = run(project, "station first", resample={"every": "D"})
    with netCDF4.Dataset(summary.paths.cleaned) as out:
        assert (out.title, out["temp"].units) == ("Three rivers", "degC")
        assert out["temp"][-1] == pytest.approx(25, abs=0.1)
    assert read(summary.paths.cleaned)["time"].dt.day.tolist() == [1, 2, 3, 4, 5] * 3


def test_text_becomes_netcdf_and_loses_no_cell(project):
    text = "time,site,n,v,lab\n2024-01-01 00:00:00.5,é,1,1.5,<0.1\n2024-01-02,007,,,0.3\n"
    summary = project.run(text, time="time", destination="out.nc")
    assert read(summary.paths.cleaned, columns=[]).astype(object).fillna(
        ""
    ).T.to_numpy().tolist() == [
        [pd.Timestamp("2024-01-01 00:00:00.5Z"), pd.Timestamp("2024-01-02", tz="UTC")],
        ["é", "007"],
        [1, ""],
        [1.5, ""],
        ["<0.1", "0.3"],
        [0, 0],
    ]


WORDS = ["good", "untested", "suspect", "fault", "missing", "estimated"]


@pytest.mark.parametrize("is_copy", [False, True])
@pytest.mark.parametrize(
    "flags", [pa.array(WORDS), pa.array(WORDS).dictionary_encode(), pa.array([1, 2, 3, 4, 9, 8])]
)
def test_value_flags_become_flag_variables(opened, tmp_path, flags, is_copy):
    source = opened(save(tmp_path / "a.nc", "station first", "NETCDF3_CLASSIC"))
    field = pa.field("temp_flag", flags.type, metadata={b"flag_of": b"temp"})
    batch = source.head(10**6).append_column(field, flags.take(np.arange(3 * HOURS) % 6))
    with (tmp_path / "out.nc").open("wb") as raw:
        dialect = source.dialect if is_copy else Dialect("netcdf", ".nc")
        write_file([batch[:100], batch[100:]], raw, "out.nc", dialect)
    with netCDF4.Dataset(tmp_path / "out.nc") as out:
        flag = out[out["temp"].ancillary_variables]
        assert (flag.dtype, flag.flag_values.dtype) == (np.int8, np.int8)
        assert flag.dimensions == out["temp"].dimensions
        assert flag.flag_meanings.split() == WORDS
        assert flag[...].ravel()[:6].tolist() == flag.flag_values.tolist() == [1, 2, 3, 4, 9, 8]


def test_a_stations_own_value_is_not_changed_for_one_row(project):
    summary = run(project, "station first", clean="blank", columns=["alt"], group_by=[],
                  detectors=[{"method": "range", "max": 100}], fail_if={"changed_share": 1},
                  accept=[{"to": "2024-03-02"}])  # fmt: skip
    assert "'alt' do not fit its place" in summary.error


def test_series_that_are_left_out_are_warned_of(project):
    with netCDF4.Dataset(save(project.folder / "a.nc", "single"), "a") as file:
        file.createVariable("spectrum", "f4", ("time", "letters"))[...] = 1
    summary = project.run(source="a.nc")
    assert "spectrum" in summary.warnings[0] and "crs" in summary.notes[0]


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("kept", [0.1, 0.9])
def test_a_cut_file_is_refused(tmp_path, kind, kept):
    path = save(tmp_path / "a.nc", "station first", kind)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(OutlierError, match="cut short"):
        read(path)


def test_a_grid_and_a_model_calendar_are_refused(tmp_path):
    with netCDF4.Dataset(save(tmp_path / "a.nc", "single"), "a") as file:
        file["time"].calendar = "360_day"
    with pytest.raises(OutlierError, match="its calendar is 360_day"):
        read(tmp_path / "a.nc")
    with netCDF4.Dataset(tmp_path / "a.nc", "a") as file:
        for name in "uvw":
            file.createVariable(name, "f4", ("time", "station", "letters"))
    with pytest.raises(OutlierError, match="is a grid"):
        read(tmp_path / "a.nc")


def test_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("outlier_core.io.files.find_spec", lambda name: None)
    with pytest.raises(OutlierError, match=r"In the clone, run: pip install '\.\[netcdf\]'"):
        read(save(tmp_path / "a.nc", "single"))
