"""Chromium from PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
_FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@contextmanager
def chromium():
    """Playwright keeps an event loop running meanwhile, so hold it for one module at most."""
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS.split())


def watched(browser, **options):
    """A new window, with the addresses that it fetches and all that its console says."""
    page, fetched, said = browser.new_context(**options).new_page(), [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: said.append(message.text))
    page.on("pageerror", lambda error: said.append(str(error)))
    return page, fetched, said
