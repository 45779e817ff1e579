import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from outlier_flows.review.server import TOKEN

from tests.support import readings

MARK = {"verdict": "bad", "start": "2024-03-02", "to": "2024-03-02"}
SECRET = "a-token-of-some-length"


def test_the_command_serves_the_index_and_stops_cleanly(stations, project):
    process = project.start("review", project.config, "--port", 0, env={TOKEN: SECRET})
    try:
        address = process.stdout.readline().split()[-1]
        assert address.startswith("http://127.0.0.1:")
        with httpx.Client(trust_env=False) as client:
            assert client.get(address).status_code == 401
            assert client.get(address, auth=("me", "wrong")).status_code == 401
            assert 'href="d/review"' in client.get(address, auth=("me", SECRET)).text
            assert client.get(address, headers={"Authorization": f"Bearer {SECRET}"}).is_success
    finally:
        process.terminate()
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 0)
    assert SECRET.encode() not in project.stored_text()


def test_the_app_imports_no_prefect():
    code = "import sys, outlier_flows.cli.review; assert 'prefect' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_wrong_start_is_explained(project):
    project.configure()
    for token, message in (("", "needs a token"), ("short", "too short")):
        done = project.command("review", project.config, "--host", "0.0.0.0", env={TOKEN: token})
        assert (done.returncode, message in done.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = project.command("review", project.config, "--port", taken.getsockname()[1])
    assert (done.returncode, "already in use" in done.stderr) == (3, True)


def test_only_its_own_names_are_answered(stations, project, serve):
    project.configure(top={"report_url": "https://reports.example/data"})
    app = serve()
    names = {
        "localhost:1": 200,
        "[::1]": 200,
        "reports.example": 200,
        "other.example": 403,
        "[": 403,
    }
    assert {name: app.get("/", headers={"Host": name}).status_code for name in names} == names


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
    ],
)
def test_a_post_from_another_site_is_refused(stations, serve, reviews, headers):
    assert serve().post("/d/review/reviews", json=MARK, headers=headers).status_code in (403, 415)
    assert reviews() == []


def test_nothing_is_served_from_outside_the_datasets_folders(stations, project, serve):
    (project.output / "d" / "link.yaml").symlink_to(project.config)
    (project.output / "e").symlink_to(project.folder)
    (project.folder / "runs").mkdir()
    (project.output / "d" / "page.html").write_text("<script></script>")
    app = serve()
    paths = ["d/%2e%2e/%2e%2e/config.yaml", "%2e%2e/config.yaml", f"d/{project.config}", "d/%00"]
    for path in [
        *paths,
        "d/link.yaml",
        "e/config.yaml",
        "d/.lock",
        "d/runs",
        "docs",
        "d/" + "x" * 999,
    ]:
        assert app.get(f"/{path}").status_code == 404, path
    for name in ("cleaned.csv", "page.html"):
        assert "attachment" in app.get(f"/d/{name}").headers["Content-Disposition"]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("reviews", MARK | {"verdict": "fine"}, "'good' or 'bad'"),
        ("reviews", {"verdict": "bad"}, "is not a time"),
        ("reviews", MARK | {"to": "2024-03-01"}, "ends before it starts"),
        ("reviews", MARK | {"group": ""}, "blank group"),
        ("reviews", MARK | {"keys": [""]}, "blank key"),
        ("reviews", MARK | {"note": "\0"}, "control character"),
        ("reviews", MARK | {"columns": ["valeu"]}, "Did you mean 'value'"),
        ("series", {"columns": ["valeu"], "group": "7"}, "Did you mean 'value'"),
        ("series", {"columns": ["value"], "group": "8"}, "no group '8'"),
        ("findings", {"start": "2024-13"}, "is not a time"),
    ],
)
def test_bad_input_is_explained(stations, serve, reviews, path, body, message):
    answer = serve().post(f"/d/review/{path}", json=body)
    assert (answer.status_code, message in answer.text, reviews()) == (400, True, [])


def test_two_people_at_once_lose_nothing_and_only_reviews_are_written(
    stations, project, serve, reviews
):
    def stored():
        files = (it for it in project.folder.rglob("*") if "reviews.csv" not in it.name)
        return {path: path.read_bytes() for path in files if path.is_file()}

    def mark(turn):
        app = apps[turn % 2]
        added = app.post("/d/review/reviews", json=MARK | {"note": str(turn)}).json()
        assert turn % 3 or app.post("/d/review/undo", json=added).json() == 1

    before, apps = stored(), [serve(), serve()]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(mark, range(30)))
    assert sorted(int(it.note) for it in reviews()) == [turn for turn in range(30) if turn % 3]
    assert stored() == before


def test_marks_go_where_the_config_now_says_and_a_wrong_file_is_named(project, serve):
    project.run(readings(), time="time")
    app = serve()
    project.configure(time="time", reviews="own.csv")
    assert app.post("/d/review/reviews", json=MARK).is_success
    path = project.folder / "own.csv"
    path.write_text(path.read_text().replace("bad", "bda"))
    assert "own.csv, line 2" in app.get("/d/review/reviews").text
    project.configure({"other": {}})
    assert "not in the config" in app.post("/d/review/reviews", json=MARK).text
