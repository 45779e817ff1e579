import pytest

from outlier_core.model.errors import OutlierError, PassingError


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
    assert not isinstance(error.value, PassingError)


def test_an_object_is_replaced_at_the_commit(s3, opened, cells, stage, publish):
    url = "s3://data/out/{date}.parquet"
    publish(opened("v\n1\n"), url)
    for run, parts, values in (("a", [None], [2]), ("b", [0, 1], [2, 2]), ("c", [0], [2])):
        before = s3.cat(s3.find("data/out/2024-05-06.parquet"))
        for part in parts:
            target = stage(opened("v\n2\n"), url, run, part)
        assert s3.cat(s3.find("data/out/2024-05-06.parquet")) == before
        promised = target.staged_signature(run)
        target.commit(run)
        assert cells(opened(path=target.location))["v"] == values
        assert (target.signature(), target.staged_signature(run)) == (promised, None)
    stage(opened("v\n3\n"), url, run="stopped").tidy()
    assert s3.find("data/out") == ["data/out/2024-05-06.parquet/part-00000.parquet"]
