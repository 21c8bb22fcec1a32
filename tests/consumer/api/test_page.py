"""The two pages, in Chromium."""

from typing import get_args

import pytest
from playwright.sync_api import expect

from telescope import Verdict
from telescope.verdict import Evasion
from tests.support.api_server import reply
from tests.support.rigged_api import SUMMARY

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
FLAGGED = "It rained all week. Let us delve into the reasons."


@pytest.fixture
def visit(browser):
    """On a small phone. No page may ask another host, raise, or scroll sideways."""
    context = browser.new_context()
    context.set_default_timeout(180_000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))

    def visit(server, path="/", width=320):
        page.set_viewport_size({"width": width, "height": 640})
        page.on("request", lambda ask: ask.url.startswith(server.url) or faults.append(ask.url))
        page.goto(server.url + path)
        expect(page.locator("optgroup, .opblock").first).to_be_attached()
        return page

    yield visit
    overflow = page.evaluate("document.documentElement.scrollWidth") - page.viewport_size["width"]
    context.close()
    assert (faults, overflow) == ([], 0)


def check(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Check").click()


def test_by_keyboard_a_text_gets_its_verdict_summary_shading_and_warning(visit, server):
    page = visit(server)
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(FLAGGED)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Flagged: reads as machine")).to_be_in_viewport()
    expect(page.locator("#summary")).to_have_text(SUMMARY)
    expect(page.get_by_role("status")).to_contain_text(SUMMARY)
    expect(page.get_by_text("This is evidence, not proof.")).to_be_visible()
    expect(page.locator("#shaded .machine.level-3")).to_have_text("Let us delve into the reasons.")
    expect(page.locator("#shaded .human.level-1")).to_have_text("It rained all week.")
    expect(page.get_by_label("API token")).to_be_hidden()

    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#effects tbody tr").first).to_contain_text("+1.000Let us delve")


def test_an_edit_takes_the_old_verdict_away(visit, server):
    page = visit(server)
    check(page, FLAGGED)
    expect(page.locator("#result")).to_be_visible()
    page.get_by_label("Text", exact=True).fill("Nothing to see here.")
    expect(page.locator("#result")).to_be_hidden()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#headline")).to_have_text("Not flagged")


def test_markup_stays_text_and_shading_stays_in_place_after_emoji(visit, server):
    markup = '😀😀 <img src=x onerror="alert(1)"><script>alert(2)</script> &amp; <b>bold</b>.'
    text = f"{markup} We delve {'w' * 200}."
    page = visit(server)
    check(page, text)
    expect(page.locator("#shaded mark")).to_have_text([markup, text.removeprefix(f"{markup} ")])
    page.get_by_text("Details").click()
    assert page.locator("#shaded").text_content() == text
    assert page.locator("#result :is(img, script, b)").count() == 0


def test_it_says_when_a_text_is_missing_too_short_or_too_long(visit, server):
    page = visit(server)
    check(page, " ")
    expect(page.get_by_role("alert")).to_have_text("Paste a text, or pick a sample.")
    check(page, "Thanks!")
    expect(page.locator("#headline")).to_have_text("Too short to judge")
    expect(page.locator("#reasons")).to_be_hidden()
    check(page, "word " * 3000)
    expect(page.get_by_role("alert")).to_contain_text("too long for the server")


def test_no_sentence_gets_full_colour_under_a_human_verdict(visit, server):
    page = visit(server)
    check(page, "It rained all week. We wove a tapestry.")
    expect(page.locator("#headline")).to_have_text("Not flagged")
    expect(page.locator("#shaded .machine.level-1")).to_have_text("We wove a tapestry.")
    expect(page.locator("#shaded .level-3")).to_have_count(0)


def test_it_words_every_kind_of_evasion_and_names_a_language_that_it_lacks(visit, server):
    page = visit(server)
    check(page, " ".join(get_args(Evasion)))
    expect(page.locator("#notes li")).to_have_count(len(get_args(Evasion)))
    expect(page.locator("#notes")).not_to_contain_text("a disguise")
    check(page, "Bonjour à tout le monde.")
    expect(page.locator("#summary")).to_contain_text("reads as French")


def test_a_pasted_text_outlasts_samples_and_a_visit_to_another_page(visit, server):
    page = visit(server)
    text, sample = page.get_by_label("Text", exact=True), page.get_by_label("Or pick a sample")
    text.fill(FLAGGED)
    for index in (1, 2, 0):
        sample.select_option(index=index)
    expect(text).to_have_value(FLAGGED)
    page.goto(f"{server.url}/healthz")
    page.go_back()
    expect(text).to_have_value(FLAGGED)

    sample.select_option(index=1)
    text.press("x")
    page.reload()
    page.get_by_role("button", name="Back to your own text").click()
    expect(text).to_have_value(FLAGGED)
    expect(page.locator("#restore")).to_be_hidden()


def test_it_says_when_the_server_hangs_and_then_gives_up(visit, server):
    page = visit(server)
    page.clock.install()
    server.set("hold")
    check(page, FLAGGED)
    server.wait_until_holding()
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("has not answered yet")
    page.clock.fast_forward(110_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer in two minutes")
    server.wait_until_queued(0)


def test_it_says_when_the_server_is_busy_and_works_when_it_is_not(visit, server):
    page = visit(server)
    server.set("hold")
    waiting = server.send({"text": FLAGGED}, "/v1/explain")
    server.wait_until_holding()
    check(page, FLAGGED)
    expect(page.get_by_role("alert")).to_contain_text("The server is busy")
    server.clear("hold")
    reply(waiting)
    check(page, FLAGGED)
    expect(page.locator("#summary")).to_have_text(SUMMARY)
    expect(page.locator("#problem")).to_be_empty()


def test_it_says_when_the_server_is_loading_or_gone(visit, serve):
    server = serve("hold_loading", ready=False)
    page = visit(server)
    check(page, FLAGGED)
    expect(page.get_by_role("alert")).to_contain_text("still loading its models")
    server.stop()
    check(page, FLAGGED)
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")


def test_a_sample_is_judged_by_real_models_once_the_token_is_right(visit, real):
    page = visit(real)
    token = page.get_by_label("API token")
    page.get_by_label("Or pick a sample").select_option(index=1)
    expect(page.get_by_role("alert")).to_contain_text("needs its API token")
    for wrong in ("guess", "contraseña €"):
        token.fill(wrong)
        token.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("The token is wrong")
        expect(token).to_be_focused()
    token.fill("sesame")
    token.press("Enter")
    expect(page.locator("#shaded mark").first).to_be_visible()
    assert page.locator("#shaded").text_content() == page.locator("#text").input_value()


def test_docs_shows_every_route_this_servers_limits_and_each_field_of_a_verdict(visit, server):
    page = visit(server, "/docs", width=360)  # Swagger UI needs 338 pixels
    routes = ["/v1/score", "/v1/explain", "/healthz", "/readyz", "/metrics"]
    expect(page.locator(".opblock-summary-path")).to_have_text(routes)
    page.locator(".opblock-summary-path").first.click()
    expect(page.get_by_text("The body is over 10,000 bytes.")).to_be_visible()
    expect(page.locator(".models")).to_contain_text("Lower is more machine-like")
    shown = page.locator(".models").inner_text()
    for field in Verdict.model_fields.values():
        assert field.description.replace("`", "") in shown
