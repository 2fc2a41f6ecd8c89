"""The review page, in a real browser."""

import io
import shutil

import pytest
import tiny
from playwright.sync_api import expect, sync_playwright

from ener.corpora import Record
from ener.eval import review, write_review

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on the PATH")

TEXT = "The Bank of Varn\n  hired Ann."


def entity(text, word, label, score, **more):
    start = text.index(word)
    place = {"start": start, "end": start + len(word), "word": word}
    return {**place, "entity_group": label, "score": score, "uncertainty": 1 - score, **more}


ENTITIES = [
    entity(TEXT, "Bank of Varn", "ORG", 0.9),
    entity(TEXT, "Varn", "LOC", 0.4),
    entity(TEXT, "Ann", "PER", 0.8),
    entity(TEXT, "The Bank", "ORG", 0.1, near_miss=True),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser):
    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: problems.append(request.url))
    yield page
    assert not problems


def show(page, pairs):
    write_review([(Record(text), entities) for text, entities in pairs], out := io.StringIO())
    page.set_content(out.getvalue())


def test_the_text_is_whole_and_its_entities_nest(page):
    show(page, [(TEXT, ENTITIES)])
    assert page.locator("article p").text_content() == TEXT
    assert page.locator("article p mark").all_text_contents() == ["Bank of Varn", "Varn", "Ann"]
    assert page.locator("mark mark").all_text_contents() == ["Varn"]
    assert page.locator("aside mark").all_text_contents() == ["The Bank"]


def test_the_keyboard_moves_the_threshold_and_walks_the_doubtful_first(page):
    show(page, [(TEXT, ENTITIES)])
    expect(page.get_by_role("status")).to_have_text("4 of 4 entities kept, with an expected precision of 55.0%")
    page.keyboard.press("Tab")
    for _ in range(5):
        page.keyboard.press("PageUp")
    expect(page.get_by_role("status")).to_have_text("2 of 4 entities kept, with an expected precision of 85.0%")
    assert page.locator("mark.below").all_text_contents() == ["Varn", "The Bank"]
    for key, word in (("j", "Varn"), ("ArrowDown", "Ann"), ("j", "Bank of Varn"), ("k", "Ann")):
        page.keyboard.press(key)
        expect(page.locator("mark.current")).to_have_text(word)


def test_a_long_list_can_be_walked_to_its_end(page):
    show(page, [("Ann", [entity("Ann", "Ann", "PER", score / 250)]) for score in range(201)])
    page.locator("#list button").last.click()
    page.keyboard.press("j")
    expect(page.locator("mark").last).to_be_in_viewport()
    expect(page.locator("#more")).to_be_hidden()


def test_markup_stays_text(page):
    markup = "</mark></script><img src=x onerror=\"document.title='run'\"> &amp; {{ 1 }}"
    show(page, [(f"a {markup}", [entity(f"a {markup}", markup, f'">{markup}', 0.5)])])
    assert page.locator("#list bdi").text_content() == page.locator("mark").text_content() == markup
    assert (page.locator("img").count(), page.title()) == (0, "Entity review")


def test_no_texts(page):
    show(page, [])
    expect(page.get_by_role("status")).to_contain_text("0 of 0")


def test_it_works_in_a_notebook(page, backbone):
    ner = tiny.scripted(backbone(), {"Ann": "B-PER"})
    page.set_content(review(ner, 'Ask "Ann" <b>')._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator("article p")).to_have_text('Ask "Ann" <b>')
    expect(frame.locator("#list bdi")).to_have_text("Ann")
