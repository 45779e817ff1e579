from pathlib import Path

import gpxpy
import pytest

from outlier_core import OutlierError, detect, read, suggest

HEART = "<extensions><g:TrackPointExtension><g:hr>{}</g:hr></g:TrackPointExtension></extensions>"


def track(name="Zürich", lon=8.0, jump=None, more=HEART):
    points = "".join(
        f'<trkpt lat="{46 + at / 1e4 + (at == jump):.5f}" lon="{lon + at / 1e4:.5f}">'
        f"<ele>{900 + at}</ele><time>2024-06-01T09:{at:02}:00Z</time>{more.format(120 + at % 7)}"
        "</trkpt>\n"
        for at in range(60)
    )
    return f"<trk><name>{name}</name><trkseg>{points}</trkseg></trk>"


def document(*parts, version="1.1", encoding="UTF-8"):
    space = f"http://www.topografix.com/GPX/{version.replace('.', '/')}"
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<gpx version="{version}" creator="test" '
        f'xmlns="{space}" xmlns:g="urn:watch">{"".join(parts)}</gpx>'
    )


def run(project, text, **keys):
    path = project.write(text, "a.gpx")
    return project.run(source="a.gpx", detectors=["auto"], **suggest(path) | keys)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_tracks_are_groups_and_only_the_jump_is_found(tmp_path, encoding):
    text = document(track(jump=30), track("Bern", 7.0), encoding=encoding)
    (path := tmp_path / "a.gpx").write_bytes(text.encode(encoding))
    keys = suggest(path)
    frame = read(path, **keys)
    assert (keys["group_by"], keys["columns"]) == (["track"], ["elevation", "hr"])
    assert frame["track"].unique().tolist() == ["Zürich", "Bern"]
    assert set(detect(frame, **keys).findings["row"]) == {30}


@pytest.mark.parametrize("action", ["flag", "interpolate", "drop"])
def test_the_document_comes_back_with_only_that_point_changed(project, action):
    head = '<metadata><name>Tour</name></metadata><wpt lat="46" lon="8"><name>Hut</name></wpt>'
    summary = run(project, document(head, track(jump=30)), clean=action)
    before, after = read(project.folder / "a.gpx"), read(summary.paths.cleaned)
    assert gpxpy.parse(Path(summary.paths.cleaned).read_text(encoding="utf-8")).name == "Tour"
    flags = after.pop("is_outlier")
    if action == "drop":
        before = before.drop(30).reset_index(drop=True)
        assert read(summary.paths.rejected)["latitude"].tolist() == [47.003]
    elif action == "interpolate":
        before.loc[30, "latitude"] = after.loc[30, "latitude"]
        assert after.loc[30, "latitude"] == pytest.approx(46.003)
    assert after.equals(before)
    assert flags.index[flags == "true"].tolist() == [30] * (action != "drop")


def test_a_point_cannot_be_blanked(project):
    assert "needs a position" in run(project, document(track(jump=30)), clean="blank").error


def test_the_older_versions_speed_is_kept(project):
    summary = run(project, document(track(more="<speed>{}.5</speed>"), version="1.0"))
    assert read(summary.paths.cleaned)["speed"][:2].tolist() == [120.5, 121.5]


def test_what_the_library_skips_is_warned_of(project):
    text = document(track(more="<battery>{}</battery>")).replace("2024-06-01T09:05:00Z", "noon")
    (warning,) = run(project, text).warnings
    assert "<battery> (60)" in warning and "<time> (1)" in warning


def test_any_points_can_be_written_as_a_track(project):
    text = "when,x,y,wind speed\n2024-01-01 10:00,8.5,47.25,3.5\n2024-01-01 10:01,8.5,47.5,4\n"
    summary = project.run(text, time="when", geo={"lon": "x", "lat": "y"}, destination="out.gpx")
    last = read(summary.paths.cleaned).iloc[-1]
    assert (last["time"].minute, last["latitude"], last["wind_speed"]) == (1, 47.5, 4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (document(track())[:-40], "cut short"),
        (document(track().replace("<ele>905", "<ele>high")), "not valid GPX"),
        (document(), "holds no point"),
    ],
    ids=["cut", "word", "empty"],
)
def test_a_broken_file_gets_one_clear_line(project, text, words):
    with pytest.raises(OutlierError, match=words):
        read(project.write(text, "a.gpx"))
