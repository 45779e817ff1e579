import html
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from outlier_core.model.summary import Summary
from tests.support import visible_text

QUIET = "background-networking component-update sync quic"


@dataclass
class Report:
    summary: Summary
    folder: Path

    @property
    def path(self):
        return self.folder / "report.html"

    @property
    def source(self):
        return self.path.read_text(encoding="utf-8")

    @property
    def text(self):
        return visible_text(self.source)

    @property
    def figures(self):
        return {Path(path).stem for path in self.summary.paths.figures}

    def lines(self, key):
        """The config lines that the page offers for this key."""
        found = re.findall(rf"<code>({key}: [^<]*)", self.source)
        return list(map(html.unescape, found))


@pytest.fixture
def report(project):
    """Runs a dataset, with all of its figures unless the keys say otherwise."""

    def run(data=None, **keys):
        summary = project.run(data, **{"report": {}} | keys)
        assert summary.status != "error", summary.error
        return Report(summary, project.output / "d" / "runs" / summary.run_id)

    return run


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [*(f"--disable-{name}" for name in QUIET.split()), "--no-first-run"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails on any console message, or request for anything but a page."""
    trouble, pages = [], []

    def note(request):
        if not (request.url.startswith("file:") and request.is_navigation_request()):
            trouble.append(request.url)

    def open_page(path, width=1200, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", note)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture
def close_ups(monkeypatch):
    """The close-up figures that pages draw during the test."""
    from outlier_core.report.figures import dispatch

    figures, draw = [], dispatch.draw_close_up

    def keep(*arguments):
        figures.append(draw(*arguments))
        return figures[-1]

    monkeypatch.setattr(dispatch, "draw_close_up", keep)
    return figures
