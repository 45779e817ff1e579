"""The review app's answers over HTTP."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import yaml
from outlier_flows.review.server import serving

from outlier_core.config.file import load_config
from outlier_core.pipeline.run import run_dataset

from . import data
from .measure import best_time

ROWS = 5_000_000
PAIR = {"lon": "lon", "lat": "lat"}


def views():
    series = data.series(ROWS).assign(
        other=lambda it: 2 * it["value"], third=np.sin(np.arange(ROWS))
    )
    columns = {"columns": ["value", "other", "third"]}
    day = {"start": "2004-05-01", "to": "2004-05-02"}
    tables = {
        "series": (series, {}, [("series", columns), ("series", columns | day), ("findings", {})]),
        "shuffled": (series.sample(frac=1, random_state=0), {}, [("series", columns)]),
        "track": (data.track(ROWS), {"geo": PAIR}, [("map", PAIR)]),
    }
    for name, (frame, keys, requests) in tables.items():
        with TemporaryDirectory() as folder:
            frame.to_parquet(Path(folder, "data.parquet"))
            dataset = {"source": "data.parquet", "time": "time", **keys}
            (path := Path(folder, "config.yaml")).write_text(
                yaml.dump({"datasets": {"d": dataset}})
            )
            run = run_dataset(config := load_config(path), "d")
            assert run.status == "passed", run.error
            with serving(config, "127.0.0.1", 0) as address:
                yield from _answers(f"{name}, 5M rows", address, requests)


def _answers(table, address, requests):
    with httpx.Client(base_url=f"{address}/d/", timeout=60, trust_env=False) as client:
        started = time.perf_counter()
        client.get("review").raise_for_status()
        yield f"{table}: the page, cold", f"{time.perf_counter() - started:.2f} s"
        for path, body in requests:

            def ask(path=path, body=body):
                client.post(f"review/{path}", json=body).raise_for_status()

            label = "one day" if "start" in body else path
            yield f"{table}: {label}", f"{best_time(ask):.2f} s"
