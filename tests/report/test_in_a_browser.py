"""A report full of hostile text, loaded from disk into Chromium."""

import hostile
import pytest
from browser import chromium, watched

PHONE = {"width": 360, "height": 700}


@pytest.fixture
def window():
    with chromium() as browser:
        yield watched(browser, viewport=PHONE)


def test_hostile_text_is_shown_and_nothing_runs_or_is_fetched(project, tmp_path, window):
    path, (tab, fetched, said) = hostile.report(project, tmp_path), window
    tab.goto(path.as_uri())
    assert tab.title().startswith("gaugeblock report")
    assert tab.locator("script, img, link").count() == 0
    assert fetched == [path.as_uri()]
    # The policy had nothing to block, the page's own style included.
    assert said == []
    text = tab.inner_text("body")
    assert all(one in text for one in (hostile.MARKUP, hostile.STYLE, hostile.HIDDEN_SPELT))
    assert hostile.MARKUP in tab.text_content("svg title")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    # Were the escaping to fail, the policy alone would stop the script.
    page = path.read_text("utf-8").replace("<main>", f"<main>{hostile.MARKUP}")
    path.write_text(page, "utf-8")
    tab.goto(path.as_uri())
    assert tab.title() != "ran"
    assert said

    # With neither, these checks do see the text run and fetch.
    path.write_text(page.replace("Content-Security-Policy", ""), "utf-8")
    fetched.clear()
    tab.goto(path.as_uri())
    assert tab.title() == "ran"
    assert (tmp_path / "probe.png").as_uri() in fetched
