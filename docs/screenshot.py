"""Photographs the top of a report for the README: python docs/screenshot.py REPORT_HTML"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

TARGET = Path(__file__).parent / "images" / "report.png"
WIDTH = 1120
QUIET = ["background-networking", "component-update", "sync", "quic"]


def main(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*(f"--disable-{name}" for name in QUIET), "--no-first-run"],
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        # Down to the end of the first close-ups, or of the section if it has none.
        box = page.locator("#found, #found > .grid > :first-child").last.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 11}
        picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True)))
    TARGET.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(256).save(TARGET, optimize=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
