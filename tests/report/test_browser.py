from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect

from outlier_core.pipeline.index import write_index
from outlier_core.report.picture import FONT_SIZE
from tests.support import readings

MARKUP = "<b>x</b><img src=y>"
IMAGES = """() => [...document.images].map((image) => {
  const wide = image.parentElement.querySelector("source");
  const laidOutFor = (wide?.srcset === image.currentSrc ? wide : image).getAttribute("width");
  return {scale: image.width / laidOutFor, loaded: image.naturalWidth > 0, alt: image.alt};
})"""


@pytest.fixture
def stations(report):
    """Two groups with a column and a point, whose names are markup."""
    rng = np.random.default_rng(0)
    data = pd.concat([readings(spikes=[5, 150]).assign(g=MARKUP), readings().assign(g="=1+1")])
    data = data.assign(x=rng.uniform(2.4, 2.5, 400), y=rng.uniform(6.3, 6.4, 400))
    data.iloc[150, 1], data.iloc[20, 3] = 52, 3.0
    data.iloc[300, 1] = 1e6
    return report(
        data.rename(columns={"value": MARKUP}),
        time="time",
        group_by="g",
        geo={"lon": "x", "lat": "y"},
        detectors=["tukey", "geo_mad"],
        clean="median",
    )


def test_the_sliders_work_by_keyboard_and_give_one_line(stations, visit, project):
    page = visit(stations.path)
    slider = page.locator(".slider").first
    assert slider.locator("output").inner_text() == "k = 1.5 gives 3 outliers"
    slider.locator("input").press("Home")
    assert slider.locator("tr.beyond").count() == slider.locator("tbody tr").count() - 1
    for track in page.locator(".slider input").all():
        track.press("End")
    assert slider.locator("tr.beyond").count() == 0
    line, promised = (page.inner_text(f".forecast {part}") for part in ("code", "output"))
    assert line == "detectors: [{method: tukey, k: 1}, {method: geo_mad, threshold: 2}]"
    keys = yaml.safe_load(project.config.read_text())["datasets"]["d"] | yaml.safe_load(line)
    assert promised == f"{project.run(**keys).outlier_rows} outliers"


def test_findings_filter_and_sort(stations, visit):
    page = visit(stations.path)
    rows = page.locator(".findings tbody tr")
    expect(page.locator("#findings [role=status]")).to_have_text("4 of 4 match.")
    for words, count in {"GEO_MAD": 2, "tukey =1+1": 1, "1000000": 1, "absent": 0, "": 4}.items():
        page.get_by_label("Any text").fill(words)
        expect(rows).to_have_count(count)
    for numbers in (["5", "20", "20", "300"], ["300", "20", "20", "5"]):
        page.get_by_role("button", name="Row").press("Enter")
        assert rows.locator("td:first-child").all_inner_texts() == numbers
    assert page.locator("#findings img").count() == 0


@pytest.fixture
def stores(report):
    """Thirty stores with fifty values out of range each, of which seven are in April."""
    data = pd.concat([readings(50, start="2024-03-30 05:00").assign(store=n) for n in range(1, 31)])
    rule = {"method": "range", "max": 0}
    keys = {"time": "time", "group_by": "store", "detectors": [rule], "report": {"figures": []}}
    return lambda: report(data, **keys)


def test_the_filter_sees_all_findings_and_picks_by_field(stores, visit):
    page = visit(stores().path)
    status = page.locator("#findings [role=status]")
    expect(status).to_have_text("1,500 of 1,500 match; the first 200 are shown.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".findings tbody tr")).to_have_count(400)
    page.get_by_label("Time starts with").fill("2024-04")
    expect(status).to_contain_text("210 of 1,500 match")
    page.locator("select[name=Group]").select_option("7")
    expect(status).to_have_text("7 of 1,500 match.")


def test_the_filter_says_what_it_has_not_searched(stores, visit, monkeypatch):
    monkeypatch.setattr("outlier_core.report.sections.listing._MOST_HELD", 300)
    page = visit(stores().path)
    page.get_by_label("Any text").fill("absent")
    expect(page.locator("#findings [role=status]")).to_contain_text("other 1,200 were not searched")


def test_every_link_leads_somewhere(stations, visit, project):
    write_index(project.output)
    page = visit(stations.path)
    links = [urlsplit(url) for url in page.eval_on_selector_all("a", "all => all.map(a => a.href)")]
    assert {link.netloc for link in links} == {"", "www.openstreetmap.org"}
    for link in (link for link in links if not link.netloc):
        assert Path(url2pathname(link.path)).is_file()
        assert not link.fragment or page.locator(f"#{link.fragment}").count() == 1
    page.get_by_text("All datasets").click()
    page.get_by_role("link", name="d", exact=True).click()
    assert page.url == stations.path.as_uri()


def test_a_config_line_is_copied(stations, visit):
    page = visit(stations.path, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == stations.lines("accept")[0]


@pytest.mark.parametrize("width", [375, 800, 900, 1400])
def test_text_stays_text_and_figures_fit_the_screen_and_can_be_read(stations, visit, width):
    page = visit(stations.path, width)
    page.eval_on_selector_all("details", "all => all.forEach(it => it.open = true)")
    assert page.locator("img:not(picture > img)").count() == 0
    assert f"{MARKUP} before and after cleaning" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    images = page.evaluate(IMAGES)
    assert len(images) > 8
    for image in images:
        assert image["loaded"]
        assert "Marks: " in image["alt"]
        assert 10 <= FONT_SIZE * image["scale"] <= 15


def test_the_page_reads_without_javascript(stations, visit):
    page = visit(stations.path, java_script_enabled=False)
    assert page.locator("input:visible, [data-copy]:visible").count() == 0
    assert page.locator(".stops tbody tr:visible").count() > 8
    assert page.locator(".findings tbody tr:visible").count() == 4
    assert page.locator("picture img:visible").count() > 8
