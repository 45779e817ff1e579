from contextlib import ExitStack

import httpx
import numpy as np
import pandas as pd
import pytest
from outlier_flows.review.server import TOKEN, serving

from outlier_core.config.file import load_config
from outlier_core.store.reviews import read_reviews
from tests.support import readings


@pytest.fixture
def serve(project, monkeypatch):
    """Starts the app on loopback, and gives a client for it."""
    monkeypatch.delenv(TOKEN, raising=False)
    with ExitStack() as cleanup:

        def start():
            address = cleanup.enter_context(serving(load_config(project.config), "127.0.0.1", 0))
            return cleanup.enter_context(
                httpx.Client(base_url=address, trust_env=False, timeout=60)
            )

        yield start


@pytest.fixture
def stations(project):
    """Three stations, mixed up in the file. Station 7 has a burst, and 17 a spike."""
    spikes = {"7": [50, 51, 52], "17": [120], "=2": []}
    parts = [readings(seed=len(at), spikes=at).assign(station=name) for name, at in spikes.items()]
    data = pd.concat(parts).sample(frac=1, random_state=0)
    data["twice"] = 2 * data["value"].clip(upper=51)
    data["noise"] = np.random.default_rng(0).uniform(1, 2, len(data)).round(3)
    return project.run(data, time="time", group_by="station")


@pytest.fixture
def reviews(project):
    return lambda: read_reviews(project.output / "d" / "reviews.csv")
