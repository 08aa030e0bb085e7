"""From a key to the next case on screen, in Chromium, on made-up rows with recorded verdicts.

python benchmarks/label_page_speed.py [ROWS]
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from playwright.sync_api import Page, sync_playwright

import gaugeblock as gb
from gaugeblock.core.cases import Need

LABELS, READING_SECONDS = 30, 1.5
_FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
_TIME_A_KEY = """async (key) => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await new Promise(requestAnimationFrame);
    while (document.querySelector("main").ariaBusy === "true");
    return performance.now() - start;
}"""


def rows(count: int) -> list[dict[str, object]]:
    chance = random.Random(0)
    return [
        {
            "input": f"Question {number}?",
            "output": f"**Answer {number}**\n\n" + "- One more `point` to read.\n" * 20,
            "label": number % 2 == 0 if number < 200 else None,
            "split": "dev" if number < 200 else None,
            "judge.old": (number % 2 == 0) == (chance.random() < 0.7),
            "judge.new": (number % 2 == 0) == (chance.random() < 0.75),
        }
        for number in range(count)
    ]


def measure(page: Page, folder: str, need: Need) -> str:
    lines: SimpleQueue[str] = SimpleQueue()
    project = gb.open(folder, progress=lambda line, *_: lines.put(line))
    with ThreadPoolExecutor(1) as thread:
        start = time.perf_counter()
        thread.submit(project.label, for_=need, browser=False)
        page.goto(next(w for line in iter(lines.get, "") for w in line.split() if "://" in w))
        page.press("input", "Enter")
        page.wait_for_selector(".card", timeout=0)
        first, waits = time.perf_counter() - start, []
        while len(waits) < LABELS and page.locator(".card").count():
            time.sleep(READING_SECONDS)
            is_good = int(page.text_content(".raw").strip("Question ?")) % 2 == 0
            waits.append(page.evaluate(_TIME_A_KEY, "p" if is_good else "f"))
        ruled = "" if page.locator(".card").count() else f"; the decision in {waits.pop():.0f} ms"
        page.keyboard.press("Shift+Q")
    median, slow = statistics.median(waits), sum(wait > 100 for wait in waits)
    return (
        f"{need}: first case in {first:.1f} s; then a median of {median:.0f} ms, "
        f"at most {max(waits):.0f} ms, {slow} of {len(waits)} over 100 ms{ruled}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        project = gb.open(folder)
        project.add(rows(int(sys.argv[1]) if sys.argv[1:] else 50_000))
        project.challenge("column:old")
        project.challenge("column:new")
        path = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS.split())
        for need in ("gate", "dev", "rates"):
            print(measure(browser.new_page(), folder, need), flush=True)
