"""Real servers on loopback, as fixtures."""

import getpass
import glob
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support import execute


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def wait_until(works, process):
    deadline = time.monotonic() + 90
    while True:
        try:
            return works()
        except Exception:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.3)


@pytest.fixture
def closed_port():
    """A port of our own where nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@contextmanager
def postgres_server():
    psycopg = pytest.importorskip("psycopg")
    initdb = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=shutil.which("initdb"))  # noqa: PTH207
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        (port,) = free_ports(1)
        quiet = {
            "user": user,
            "cwd": folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
        }
        subprocess.run(
            [initdb, "-D", "data", "-U", "tester", "-A", "trust", "-N", "-E", "utf8"],
            check=True,
            **quiet,
        )
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with subprocess.Popen([Path(initdb).with_name("postgres"), *options], **quiet) as server:
            try:
                url = f"postgresql://tester:s3cret-word@127.0.0.1:{port}/postgres"
                wait_until(lambda: psycopg.connect(url).close(), server)
                yield url
            finally:
                server.terminate()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The file system of a loopback S3 server that has a bucket named `data`."""
    s3fs = pytest.importorskip("s3fs")
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed), the S3-compatible server, is not installed")
    folder = tmp_path_factory.mktemp("s3")
    key = {"accessKey": "dummy", "secretKey": "dummy-secret"}
    identity = {
        "name": "tester",
        "credentials": [key],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{grpc}"
        for part in ("s3", "master", "volume", "filer")
        for grpc in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-s3", "-s3.config=s3.json", "-dir=.", "-master.telemetry=false"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.max=100"),
        *("-master.volumeSizeLimitMB=8", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key["accessKey"],
        "AWS_SECRET_ACCESS_KEY": key["secretKey"],
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "NO_PROXY": "127.0.0.1",
    }
    with (
        pytest.MonkeyPatch.context() as patch,
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            for name, value in environment.items():
                patch.setenv(name, value)
            wait_until(
                lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])).close(), server
            )
            store = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
            wait_until(lambda: store.mkdir("data"), server)
            wait_until(lambda: store.pipe("data/ready", b"yes"), server)
            yield store
        finally:
            server.kill()
            for port in ports.values():
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    leftover.unlink()


@pytest.fixture(scope="session")
def mariadb():
    pymysql = pytest.importorskip("pymysql")
    if not (program := shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("MariaDB is not installed")
    with tempfile.TemporaryDirectory() as folder:
        (port,) = free_ports(1)
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        setup = ["mariadb-install-db", *shared, "--auth-root-authentication-method=normal"]
        subprocess.run(setup, check=True, **quiet)
        options = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        with subprocess.Popen([program, *shared, *options], **quiet) as server:
            try:
                wait_until(
                    lambda: pymysql.connect(host="127.0.0.1", port=port, user="root").close(),
                    server,
                )
                yield f"mysql://root@127.0.0.1:{port}/test"
            finally:
                server.kill()


@pytest.fixture
def fresh(request, tmp_path):
    """Gives the URL of an empty database of some kind."""

    def emptied(kind):
        if kind in ("sqlite", "duckdb"):
            return f"{kind}:///{tmp_path}/a.db"
        url = request.getfixturevalue(kind)
        if kind == "postgres":
            execute(url, "drop schema if exists public, clean cascade", "create schema public")
        else:
            execute(
                url,
                "drop database if exists clean",
                "create or replace database test charset utf8mb4",
            )
        return url

    return emptied


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request, fresh):
    return fresh(request.param)
