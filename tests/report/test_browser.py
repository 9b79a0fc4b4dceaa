import shutil

import pytest
from report.suites import MARKUP

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, troubled):
    """The report. Whatever a test does with it, it must log no error and request nothing but itself."""
    page, errors, requests = browser.new_page(), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(troubled.report.as_uri())
    yield page
    page.close()
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [troubled.report.as_uri()]


def test_the_leaderboard_sorts_by_value(page):
    table = page.locator(".leaderboard").first
    ranked = table.locator("tbody").first

    def seconds():
        return ranked.locator("td:nth-last-child(2)").evaluate_all("cells => cells.map(cell => +cell.dataset.value)")

    before = seconds()
    assert before not in (sorted(before), sorted(before, reverse=True))
    table.get_by_text("Time per pair").click()
    assert seconds() == sorted(before, reverse=True)
    table.get_by_text("Time per pair").press("Enter")
    assert seconds() == sorted(before)

    table.get_by_text("Method").click()
    names = ranked.locator("th").all_inner_texts()
    assert [name[0] for name in names] == list("LMmrSS")
    assert table.locator("tr").last.inner_text().startswith("Tangram")


def test_the_baseline_can_be_switched(page):
    shown = page.locator("[data-choice]:visible")
    assert "Difference from SpCAST" in shown.inner_text()
    page.get_by_label("Baseline").select_option(label="Linear SVM")
    assert "Difference from Linear SVM" in shown.inner_text()


def test_a_pair_draws_its_maps_and_shows_names_as_text(page):
    pair = page.locator("details.pair").first
    pair.locator("summary").click()
    page.wait_for_function("() => document.querySelector('canvas').height > 150")  # a blank canvas's height
    truth, predicted = pair.locator("canvas").all()
    picture = "canvas => canvas.toDataURL()"
    assert predicted.evaluate(picture) != truth.evaluate(picture)
    pair.locator("select").last.select_option(label="True types")
    assert predicted.evaluate(picture) == truth.evaluate(picture)
    assert MARKUP in pair.locator(".key").inner_text()
    assert page.locator("#injected").count() == 0
