"""The whole flow, by keyboard, in Chromium."""

from queue import SimpleQueue

import hostile
import pytest
from browser import chromium, watched
from made_up import judged_rows, unlabelled
from served import Served, pairs, stored_answers


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


class Window:
    def __init__(self, browser, served, name=None, **options):
        self.page, self.fetched, self.said = watched(browser, **options)
        self.page.goto(served.address)
        self.page.wait_for_selector("input:focus")
        if name:
            self.page.keyboard.insert_text(name)
        self.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.page.wait_for_selector("main[aria-busy=false]")

    def note(self, text):
        self.press("n")
        self.page.keyboard.type(text)
        self.press("Enter")

    def raw(self, title):
        return self.page.text_content(f"section[aria-label='{title}'] .raw")

    @property
    def text(self):
        return self.page.inner_text("body")


def test_a_test_is_settled_by_keyboard(project, truth, browser, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with Served(project, by="Ada", browser=True) as served:
        served.address = opened.get(timeout=60)
        assert served.token not in served.address
        ada = Window(browser, served)
        first = ada.raw("Input")
        ada.note("pass for a start")
        ada.press("c", "u")
        assert (ada.raw("Input"), ada.page.input_value("#note")) == (first, "pass for a start")
        ada.press("s")
        second = ada.raw("Input")
        ada.page.reload()
        assert ada.raw("Input") == second != first
        while ada.page.locator(".card").count():
            ada.press(truth[ada.raw("Input")][0])
        assert ada.page.inner_text("h1") == "Promoted: v2 beats v1 on sealed evidence."
        assert ada.page.get_by_role("progressbar", name="Evidence").get_attribute("value") == "1"
        ada.press("m", "f", "Shift+Q")
        assert "Finished" in ada.text
        assert served.result().decision == "promoted"
    assert stored_answers(project)[0] == ("Ada", "unsure", None, "pass for a start")
    assert ada.said == []
    assert served.token not in " ".join([ada.page.url, *ada.fetched])
    assert ada.page.context.cookies() == []


def test_two_people_disagree_on_a_pair_and_settle_it(project, browser):
    def side(window, output):
        return "a" if window.raw("Output A") == output else "b"

    project.add(pairs(1))
    with Served(project, for_="rates") as served:
        ada = Window(browser, served, "Ada")
        ada.press(side(ada, "Good."))
        ben = Window(browser, served, "Ben", color_scheme="dark")
        ben.press("o")
        ben.note("shorter")
        ben.press(side(ben, "Bad."))
        ada.press("d")
        said = ada.page.locator(".opinions li").all_inner_texts()
        assert f"{side(ada, 'Bad.').upper()} is better" in said[1]
        assert "shorter" in said[1]
        ada.press("t")
        assert "No disagreement is left" in ada.text
    assert [verdict for _, _, verdict, _ in stored_answers(project)] == ["a", "b", "tie"]


def test_grades_and_a_save_that_fails(project, browser):
    project.add(unlabelled(judged_rows(5)))
    with Served(project, for_="rates", scale=(1, 10)) as served:
        ada = Window(browser, served, "Ada")
        ada.press("0", "t", "2", ".", "5", "Enter")
        case = ada.raw("Input")
        # In the page itself, so that the failure is in place before the key is pressed.
        ada.page.evaluate("() => { window.real = fetch; fetch = () => Promise.reject(Error()) }")
        ada.press("3")
        ada.page.evaluate("() => { fetch = real }")
        ada.press("s", "o", "Shift+Q")
        assert ada.page.get_by_role("alert").inner_text().startswith("Not saved.")
        assert ada.raw("Input") == case
        ada.press("y")
        assert ada.page.get_by_role("status").inner_text() == "Saved: 3."
        ada.page.get_by_role("button", name="Keys off").click()
        ada.press("4")
    assert [verdict for _, _, verdict, _ in stored_answers(project)] == [10, 2.5, 3]


def test_hostile_text_stays_text_in_a_case_and_an_approval(project, browser):
    rows = hostile.rows(24)
    for row in rows:
        row["output"] = f"שלום **bold** [link](probe.html) ![](probe.png)\n\n{row['output']}"
    project.add(rows[:20], unlabelled(rows[20:]))
    project.challenge("column:old")
    project.challenge("column:new", revision=True)
    with Served(project, for_="rates") as served:
        ada = Window(browser, served, hostile.MARKUP[-60:], viewport={"width": 360, "height": 700})
        page = ada.page
        page.click("summary")
        for key in "vl":
            if key == "l":
                page.get_by_label("The outside goal that it serves").fill(hostile.STYLE)
                page.get_by_label("What it gives up").fill("speed")
                ada.press("Enter")
                assert "v2 is now current" in ada.text
                ada.press(key)
            assert all(one in ada.text for one in (hostile.MARKUP, hostile.STYLE, "U+202E"))
            assert page.locator("body :is(script, img, link, a, style)").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        direction = "element => getComputedStyle(element).direction"
        assert page.locator(".outputs p").first.evaluate(direction) == "rtl"
        assert "**bold**" not in ada.text
        ada.press("r")
        assert "**bold**" in ada.text
        assert ada.said == []
        assert not [address for address in ada.fetched if "probe" in address]
        # Were the script to slip, the policy would refuse to parse markup at all.
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("markup => { document.body.innerHTML = markup }", hostile.MARKUP)
    assert project.show().record["authority"]["why"] == hostile.STYLE
