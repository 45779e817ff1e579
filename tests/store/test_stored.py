"""Output folders as each released format wrote them. Never edit or regenerate these."""

import json
import shutil
from pathlib import Path

import pytest

from outlier_core.pipeline.index import write_index
from tests.support import readings

FORMATS = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_an_earlier_output_folder_opens_whole(project, stored):
    shutil.copytree(stored, project.output)
    project.configure(time="time")
    passed, error = project.summaries("history", project.config)
    assert (passed["status"], passed["outlier_rows"], error["status"]) == ("passed", 1, "error")
    paths = passed["paths"]
    assert all(
        Path(paths[kind]).is_file() for kind in ("report", "findings", "cleaned", "rejected")
    )
    written = json.loads(Path(paths["report"]).with_name("summary.json").read_text())
    assert all(passed[field] == written[field] for field in written.keys() - {"paths"})

    summary = project.run(readings(48, spikes=[7, 9]))
    assert summary.new_outliers == 1
    assert "1 earlier passing run" in summary.drift.message
    write_index(project.output)
    assert passed["run_id"] in (project.output / "index.html").read_text()
