"""The page in which a moderator works, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from telescope.files.decisions import Decision, read_decisions
from tests.support.made_up_accounts import post_verdict
from tests.support.made_up_days import lone_post, posts_by

pytestmark = pytest.mark.slow

HOSTILE = '</script><img src="x" onerror="alert(1)"><script>alert(2)</script> &amp; {{ 7 }}'
FORMULA, LONG_ID = '=1+1,"ñ";@a', "1234567890123456789"
VERDICTS = [
    *posts_by("bot", [4, 3.9, 3.8]),
    post_verdict(HOSTILE, 0, 3.9, day=0.5, id=FORMULA),
    lone_post(LONG_ID, 3),
    *(lone_post(f"other-{n}", 0) for n in range(4)),
]
TEXTS = {each.id: f"The text of {each.id}." for each in VERDICTS}
TEXTS |= {FORMULA: HOSTILE, LONG_ID: "w" * 3000 + "\nA second line."}


@pytest.fixture
def write_page(invoke, tmp_path):
    def write(*options, texts=None, name="queue.html"):
        lines = [json.dumps({"id": post, "text": text}) for post, text in texts or TEXTS.items()]
        (tmp_path / "posts.jsonl").write_text("\n".join(lines))
        (tmp_path / "v.jsonl").write_text("\n".join(each.to_json() for each in VERDICTS))
        finished = invoke(
            *("review", tmp_path / "v.jsonl", "--per-day", 20, "--report", tmp_path / name),
            *(
                "--posts",
                tmp_path / "posts.jsonl",
                "--link",
                "https://example.org/p/{id}",
                *options,
            ),
        )
        assert finished.returncode == 0, finished.stderr
        return (tmp_path / name).as_uri()

    return write


@pytest.fixture
def page(browser, write_page):
    """On a small phone. It may not ask for anything, raise, or scroll sideways."""
    context = browser.new_context(viewport={"width": 320, "height": 640}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda ask: ask.is_navigation_request() or faults.append(ask.url))
    page.goto(write_page())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    context.close()
    assert not faults


def downloaded(page, path, press=None):
    with page.expect_download() as download:
        (press or page.get_by_role("button", name="Download").click)()
    download.value.save_as(path)
    return path.read_text("utf-8-sig").splitlines()


def test_a_hostile_text_name_or_id_stays_text(page):
    post = page.locator(".post").nth(3)

    assert post.locator(".text").text_content() == HOSTILE
    assert page.locator("h3 bdi").nth(1).text_content() == HOSTILE
    link = post.get_by_role("link").get_attribute("href")
    assert link == "https://example.org/p/%3D1%2B1%2C%22%C3%B1%22%3B%40a"
    assert page.locator("img").count() == 0


def test_the_keyboard_decides_every_post_and_the_download_is_read_back(page, tmp_path):
    for key in ["j", "m", "h", "k", "u", "n", "h", "m", "Control+m", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    page.reload()
    page.get_by_role("button", name="Download").focus()
    lines = downloaded(page, tmp_path / "d.csv", lambda: page.keyboard.press("Enter"))

    expect(page.get_by_role("status")).to_have_text("4 of 6 decided")
    audit = page.locator(".id").last.text_content()
    assert lines == [
        "post_id,decision,kind,chance",
        f"{audit},human,audit,0.25",
        "bot-0,machine,account,",
        '"\'=1+1,""ñ"";@a",human,account,',
        f'"\'{LONG_ID}",machine,post,',
    ]
    assert dict(read_decisions(tmp_path / "d.csv")) == {
        audit: Decision("human", "audit", 0.25),
        "bot-0": Decision("machine", "account"),
        FORMULA: Decision("human", "account"),
        LONG_ID: Decision("machine", "post"),
    }


def test_a_second_tap_takes_a_decision_back_in_every_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    button = page.get_by_role("button", name="Machine").first

    button.click()
    expect(other.get_by_role("button", pressed=True)).to_have_text("Machine")
    button.click()
    expect(other.get_by_role("status")).to_have_text("0 of 6 decided")
    assert button.bounding_box()["height"] >= 44


def test_a_new_report_keeps_decisions_and_another_streams_ids_do_not_take_them(page, write_page):
    page.get_by_role("button", name="Human").first.click()

    page.goto(write_page("--audit", 0))
    expect(page.get_by_role("status")).to_have_text("1 of 5 decided")
    page.goto(write_page(texts=(TEXTS | {"bot-0": "Another site's post."}).items()))
    expect(page.get_by_role("status")).to_have_text("0 of 6 decided")


def test_the_download_holds_the_earlier_decisions_too(page, write_page, tmp_path):
    earlier = ["post_id,decision,kind,chance", "old,human,audit,0.001", "bot-0,machine,account,"]
    (tmp_path / "d.csv").write_text("\n".join(earlier))
    page.goto(write_page("--decisions", tmp_path / "d.csv"))

    for key in "jm":  # it starts at the first post with no decision
        page.keyboard.press(key)

    assert downloaded(page, tmp_path / "new.csv") == [*earlier, "bot-1,machine,account,"]


def test_an_edited_post_shows_its_versions_and_a_missing_one_says_so(page, write_page):
    page.goto(write_page(texts=[("bot-0", "As it was."), ("bot-0", "As it is.")]))

    expect(page.locator(".text")).to_have_text(["As it is.", "As it was."])
    expect(page.locator(".post").nth(1)).to_contain_text("not in the file")


def test_a_browser_that_stores_nothing_says_so_and_still_downloads(page, tmp_path):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.get_by_role("button", name="Human").first.click()

    expect(page.get_by_role("alert")).to_be_visible()
    assert downloaded(page, tmp_path / "d.csv")[1:] == ["bot-0,human,account,"]
