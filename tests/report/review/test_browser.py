from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from outlier_flows.review.server import TOKEN
from playwright.sync_api import expect

from tests.support import days, readings

MARKUP = "<b>x</b><img src=y>"
expect.set_options(timeout=30_000)


@pytest.fixture
def enter(browser, serve):
    """Opens the review page. The test fails on any script error, or request to another host."""
    trouble, pages = [], []

    def open_page(width=1400, **options):
        address = str(serve().base_url)
        page = browser.new_page(viewport={"width": width, "height": 1100}, **options)
        pages.append(page)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda it: "status of 40" in it.text or trouble.append(it.text))
        page.on("request", lambda it: it.url.startswith(address) or trouble.append(it.url))
        page.goto(address)
        page.get_by_role("link", name="Review d").click()
        expect(page.locator(".pager")).to_be_visible()
        for chart in page.locator("#series, #map").all():
            expect(chart).to_have_attribute("aria-busy", "false")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def in_view(page):
    return page.locator("#series [role=status]")


def drag(page, start, stop):
    box = page.locator("#series .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + stop * box["width"], box["y"] + 55, steps=5)
    page.mouse.up()


def click_mark(page, mark):
    mark.hover(force=True)
    page.locator(".hovertext").wait_for()
    mark.click(force=True)


def test_by_keyboard_from_an_episode_to_the_next_run(stations, project, enter, reviews):
    page = enter()
    page.get_by_label("Sort by").select_option("size")
    expect(page.locator("[data-finding]").first).to_contain_text("3 extreme values")
    for key in ("Escape", "j"):
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_contain_text("2024-03-03 02:00 to 04:00 · 7")
    page.keyboard.press("n")
    page.keyboard.type("=a big jug")
    for key in ("Escape", "g"):
        page.keyboard.press(key)
    expect(page.locator("[aria-current]")).to_contain_text("marked good")
    (review,) = reviews()
    assert (review.verdict, review.group, review.column) == ("good", "7", "value")
    assert (review.start.hour, review.to.hour, review.note) == (2, 4, "=a big jug")

    page.keyboard.press("j")
    expect(page.locator("#detail")).to_contain_text("2024-03-06 · 17")
    page.keyboard.press("b")
    expect(page.locator("#reviews li")).to_have_count(2)
    page.keyboard.press("u")
    expect(page.locator("#reviews li")).to_have_count(1)
    assert reviews() == [review]

    assert project.run().outlier_rows == 1
    page.keyboard.press("0")
    expect(page.locator("#toast")).to_contain_text("There is a newer run")


def test_zoom_pan_and_a_span_by_keyboard(project, enter, reviews):
    project.run(readings(5001), time="time")
    page = enter(timezone_id="Asia/Kolkata")
    expect(in_view(page)).to_contain_text("5,001 rows in view, as their highs and lows")
    for key, rows in (("+", "2,501"), ("+", "1,251"), ("ArrowRight", "1,250")):
        page.keyboard.press(key)
        expect(in_view(page)).to_contain_text(f"{rows} rows in view")
    for key in "vb":
        page.keyboard.press(key)
    expect(page.locator("#reviews li")).to_have_count(1)
    assert reviews()[0].start == datetime(2024, 3, 1) + pd.Timedelta(hours=2187.5)


def test_by_mouse_a_span_in_all_groups_and_one_reading(stations, enter, reviews):
    page = enter()
    page.locator("#series [name=group]").select_option("17")
    expect(page.locator("#series .subplot.xy .trace").last.locator(".point")).to_have_count(1)
    click_mark(page, page.locator("#series .subplot.xy .trace").last.locator(".point"))
    expect(page.locator("#detail")).to_contain_text("385 is")
    drag(page, 0.25, 0.75)
    expect(in_view(page)).to_contain_text("10")
    page.get_by_label("Select").check()
    drag(page, 0.1, 0.3)
    expect(page.locator("#detail")).to_have_text("A span of your own")
    page.get_by_label("In all groups").check()
    page.get_by_role("button", name="Mark bad").click()
    expect(page.locator("#reviews li")).to_have_count(1)
    (review,) = reviews()
    assert (review.group, review.column, review.start.day, review.to.day) == ("", "value", 3, 4)
    page.get_by_role("button", name="Undo line 2").click()
    expect(page.locator("#reviews li")).to_have_count(0)


def test_the_list_filters_and_turns_its_pages(project, enter):
    project.run(readings(3000, spikes=range(0, 3000, 40)), time="time")
    page = enter()
    page.get_by_role("button", name="Next page").click()
    expect(page.locator(".pager")).to_contain_text("51–75 of 75 episodes")
    page.locator("#findings [name=to]").fill("2024-03")
    expect(page.locator(".pager")).to_contain_text("1–19 of 19 episodes")
    page.locator("#findings [name=to]").fill("March")
    expect(page.locator(".pager")).to_contain_text("'March' is not a time")


def test_a_point_on_the_map_leads_to_its_row_and_reason(project, enter, reviews):
    lon, lat = np.random.default_rng(0).normal([[2.44], [6.37]], 0.01, (2, 400))
    lon[7] = 3.5
    project.run(
        pd.DataFrame({"x": lon, "y": lat}), geo={"lon": "x", "lat": "y"}, detectors=["auto"]
    )
    page = enter()
    click_mark(page, page.locator("#map .scatterlayer .point").last)
    expect(page.locator("#detail")).to_contain_text("row 7, counting from 0")
    page.get_by_role("button", name="Mark bad").click()
    expect(page.locator("#reviews li")).to_have_count(2)
    assert [(it.column, it.key[0]) for it in reviews()] == [("x", "#"), ("y", "#")]
    page.get_by_role("button", name="Fit the good points").click()
    expect(page.locator("#map [role=status]")).to_contain_text("399 points in view")
    page.locator("#map").get_by_role("button", name="Zoom in").click()
    expect(page.locator("#map [role=status]")).not_to_contain_text("399")


def test_a_failed_period_is_shown_and_accepted(project, enter):
    project.run(days(20), time="time", check_last="1D", fail_if={"drift": True})
    project.run(days(23, broken=[21]))
    page = enter()
    page.get_by_role("button", name="Show Fri 2024-03-22").press("Enter")
    expect(in_view(page)).to_contain_text("88 rows in view")
    page.get_by_role("button", name="Accept Fri 2024-03-22").press("Enter")
    expect(page.locator("h1")).to_contain_text("Accepted, not yet published")
    assert project.run().status == "passed"


def test_on_a_phone_with_a_token_text_stays_text(project, enter, reviews, monkeypatch):
    data = readings(spikes=[9]).rename(columns={"value": MARKUP}).assign(g=MARKUP, **{"$a_b$": 1.5})
    project.run(data, time="time", group_by="g", columns=[MARKUP, "$a_b$"])
    monkeypatch.setenv(TOKEN, token := "a-token-of-some-length")
    signed_in = {"http_credentials": {"username": "me", "password": token}}
    page = enter(375, has_touch=True, is_mobile=True, **signed_in)
    page.locator("[data-finding]").tap()
    expect(page.locator("#scope")).to_contain_text(MARKUP)
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Mark good").tap()
    expect(page.locator("#reviews li p")).to_have_text(MARKUP)
    assert page.locator("#series .annotation").first.text_content() == MARKUP
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert (reviews()[0].group, reviews()[0].column) == (MARKUP, MARKUP)


def test_a_table_without_numbers(project, enter):
    rules = [{"name": "has_mail", "expect": "mail like '%@%'"}]
    project.run("id,mail\nA1,a@b\nA2,nope\nA3,c@d\n", key="id", detectors=[], rules=rules)
    page = enter()
    page.keyboard.press("j")
    expect(page.locator("#detail h2")).to_contain_text("A2")
    assert "no numbers to chart" in page.inner_text("main")
