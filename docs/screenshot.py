"""Photographs the demo's `rides` for the manual: python docs/screenshot.py CONFIG"""

import io
import shutil
import sys
from pathlib import Path

from outlier_flows.review.server import serving
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from outlier_core.config.file import load_config
from outlier_core.store.runs import RunStore

IMAGES = Path(__file__).parent / "images"
QUIET = ["background-networking", "component-update", "sync", "quic"]


def save(page: Page, name: str, last_part: str) -> None:
    """From the top of the page to the end of this part."""
    box = page.locator(last_part).last.bounding_box()
    clip = {"x": 0, "y": 0, **page.viewport_size, "height": box["y"] + box["height"] + 11}
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    picture.quantize(256).save(IMAGES / name, optimize=True)


def main(path: str) -> None:
    config = load_config(path)
    store = RunStore(config.output / "rides")
    with sync_playwright() as playwright, serving(config, "127.0.0.1", 0) as address:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*(f"--disable-{name}" for name in QUIET), "--no-first-run"],
        )
        page = browser.new_page(viewport={"width": 1120, "height": 800}, device_scale_factor=1.5)
        page.goto((store.runs / store.run_ids()[0] / "report.html").as_uri())
        save(page, "report.png", "#found, #found > .grid > :first-child")

        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(f"{address}/rides/review")
        page.wait_for_selector("#series[aria-busy=false]")
        page.locator("[data-finding]").nth(1).click()
        page.get_by_text("81 rows in view").wait_for()
        page.keyboard.press("-")
        page.get_by_text("161 rows in view").wait_for()
        save(page, "review.png", "#decide")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
