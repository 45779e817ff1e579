from dataclasses import replace
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.config.source import Destination, Source
from outlier_core.io.destinations import target_of
from outlier_core.io.sources import open_source
from outlier_core.model.patch import Patch
from outlier_core.stages.patch import PatchedSnapshot
from outlier_core.stages.retype import converted, converters_for
from tests.support import commit


@pytest.fixture
def opened(tmp_path):
    """Opens a source: a path, a database, or content that is first saved under a name."""

    def open_it(content=None, name="data.csv", **keys):
        if isinstance(content, Path):
            keys["path"] = content
        elif content is not None:
            keys["path"] = tmp_path / name
            keys["path"].write_bytes(content.encode() if isinstance(content, str) else content)
        (spool := tmp_path / ".spool").mkdir(exist_ok=True)
        return open_source(Source(**keys), spool)

    return open_it


@pytest.fixture
def cells():
    return lambda snapshot: pa.Table.from_batches(snapshot.batches(), snapshot.schema).to_pydict()


@pytest.fixture
def stage():
    """Stages a snapshot's rows unchanged, and gives the target."""

    def stage_it(snapshot, destination, run="r1", part=None, day=date(2024, 5, 6), **keys):
        place = destination if isinstance(destination, dict) else {"path": destination}
        dataset = Dataset(**keys)
        point = dataset.geo[0].columns if dataset.geo else None
        target = target_of(Destination(**place), replace(snapshot.dialect, point=point), day)
        cleaned = PatchedSnapshot(snapshot, Patch.joined([]), "is_outlier")
        converters = converters_for(target, cleaned, dataset)
        target.stage((converted(batch, converters) for batch in cleaned.batches()), run, part)
        return target

    return stage_it


@pytest.fixture
def publish(stage):
    return lambda *arguments, **keys: commit(stage(*arguments, **keys))
