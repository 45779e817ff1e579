import pytest

from outlier_core.model.errors import OutlierError, TransientError
from tests.support import commit


def test_files_globs_and_folders(s3, opened, cells):
    s3.pipe("data/in/1.csv", b"v\n1\n")
    s3.pipe("data/in/2.csv", b"v\n2\n")
    assert cells(opened(path="s3://data/in/1.csv")) == {"v": ["1"]}
    for path in ("s3://data/in/*.csv", "s3://data/in", "s3://data/in/"):
        assert cells(opened(path=path)) == {"v": ["1", "2"]}


def test_lasting_faults(s3, opened, monkeypatch):
    with pytest.raises(OutlierError, match="no data file"):
        opened(path="s3://data/absent.csv")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-dummy")
    with pytest.raises(OutlierError) as error:
        opened(path="s3://data/ready")
    assert not isinstance(error.value, TransientError)


def test_an_object_is_replaced_at_the_commit(s3, opened, cells, stage, publish):
    url = "s3://data/out/{date}.parquet"
    publish(opened("v\n1\n"), url)
    for run, parts, values in (("a", [None], [2]), ("b", [0, 1], [2, 2]), ("c", [0], [2])):
        before = s3.cat(s3.find("data/out/2024-05-06.parquet"))
        for part in parts:
            target = stage(opened("v\n2\n"), url, run, part)
        assert s3.cat(s3.find("data/out/2024-05-06.parquet")) == before
        promised = commit(target, run)
        assert cells(opened(path=target.location))["v"] == values
        assert target.signature() == promised
    stage(opened("v\n3\n"), url, run="stopped").tidy()
    assert s3.find("data/out") == ["data/out/2024-05-06.parquet/part-00000.parquet"]


@pytest.mark.parametrize("path", ["s3://data/exports/", "s3://data/exports", "s3://data"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_other_objects_are_never_deleted(s3, project, path, kind):
    s3.pipe("data/exports/theirs.parquet", b"precious")
    destination = {"path": path, "format": kind, "overwrite": True}
    assert "Name a file" in project.run("value\n1\n", destination=destination).error
    assert s3.cat("data/exports/theirs.parquet") == b"precious"


def test_an_edited_object_is_not_replaced(s3, project):
    for _ in range(2):
        assert project.run("value\n1\n", destination="s3://data/own/a.csv").published
    s3.pipe("data/own/a.csv", s3.cat("data/own/a.csv").replace(b"1", b"2"))
    assert "not as this dataset's runs left it" in project.run().error
