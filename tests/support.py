"""Helpers for tests that use the product as its users do."""

import html
import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
OUTLIERS = str(Path(sys.executable).with_name("outliers"))


def readings(rows=200, seed=0, spikes=(), start="2024-03-01", level=50.0):
    """An hourly series with no outliers but the spikes."""
    value = level * (1 + np.random.default_rng(seed).uniform(-0.02, 0.02, rows)).round(4)
    value[list(spikes)] = 7.7 * level
    return pd.DataFrame(
        {"time": pd.date_range(start, periods=rows, freq="h"), "value": value.round(3)}
    )


def orders(days=40, start="2024-03-04", a_day=200, seed=0):
    """A shop that grows, opens from 8 to 18, is quiet on Saturdays and closed on Sundays."""
    rng, parts = np.random.default_rng(seed), []
    for at, day in enumerate(pd.date_range(start, periods=days)):
        count = rng.poisson(a_day * 1.01**at * [1, 1, 1, 1, 1.2, 0.4, 0][day.day_of_week])
        parts.append(day + pd.to_timedelta(np.sort(rng.integers(8 * 3600, 18 * 3600, count)), "s"))
    time = np.concatenate(parts).astype("datetime64[us]")
    return pd.DataFrame(
        {
            "id": np.arange(len(time)),
            "time": time,
            "price": rng.lognormal(2, 0.4, len(time)).round(2),
            "country": rng.choice(["France", "Germany", "Spain"], len(time), p=[0.7, 0.2, 0.1]),
            "note": [f"ref {it:x}" for it in rng.integers(0, 2**40, len(time))],
        }
    )


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "config.yaml"
        self.output = folder / "reports"

    def write(self, data, name="data.csv"):
        path = self.folder / name
        if isinstance(data, str):
            path.write_text(data, encoding="utf-8")
        elif name.endswith(".parquet"):
            data.to_parquet(path, index=False)
        else:
            data.to_csv(path, index=False)
        return path

    def configure(self, datasets=None, top=None, **keys):
        """One dataset `d` of data.csv unless others are given. Figures are left out for speed."""
        defaults = {"source": "data.csv", "detectors": ["tukey"], "report": {"figures": []}}
        content = {"defaults": defaults, "datasets": datasets or {"d": keys}, **(top or {})}
        self.config.write_text(yaml.safe_dump(content, sort_keys=False))

    def run(self, data=None, *, dry_run=False, name="d", **keys):
        """Runs in this process, without Prefect."""
        from outlier_core.config.file import load_config
        from outlier_core.pipeline.run import run_dataset

        if data is not None:
            self.write(data)
        if keys or not self.config.exists():
            self.configure(**keys)
        return run_dataset(load_config(self.config), name, dry_run=dry_run)

    def start(self, *words, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | (env or {})
        command = [OUTLIERS, *map(str, words)]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **pipes | options)

    def command(self, *words, tracebacks=False, **options):
        process = self.start(*words, **options)
        out, err = process.communicate(timeout=300)
        assert tracebacks or "Traceback" not in err, err
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def summaries(self, *words, status=0, **options):
        result = self.command(*words, "--json", **options)
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)

    def history(self, name="d"):
        """Oldest first."""
        from outlier_core.store.runs import RunStore

        return list(RunStore(self.output / name).summaries())[::-1]

    def stored_text(self):
        return b"".join(path.read_bytes() for path in self.output.rglob("*") if path.is_file())


def visible_text(page):
    visible = re.sub(r"<(style|script)>.*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(visible).split())


def days(count, broken=()):
    """Hourly readings over so many days, some of which are in another unit."""
    data = readings(24 * count)
    data.loc[(data.index // 24).isin(broken), "value"] *= 100
    return data


def failed(summary):
    return {check.name for check in summary.checks if not check.passed}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


@contextmanager
def http_server(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def commit(target, run="r1"):
    """Gives the signature that the target promised."""
    promised = []
    target.commit(run, promised.append)
    return promised[-1]


def execute(url, *statements):
    """Gives the rows of the last statement."""
    from outlier_core.io.databases import writable_at

    database = writable_at(url)
    with database.connect(write=True) as connection, database.transaction(connection):
        return [database.run(connection, statement) for statement in statements][-1]
