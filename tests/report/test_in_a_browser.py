"""A report full of hostile text, loaded from disk into Chromium."""

import fcntl
import json
import os
import select
import shutil
import signal
import subprocess

import hostile
import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
_PATIENCE = 120

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


class Tab:
    """Speaks the DevTools protocol over a pair of pipes, so it needs no port and no driver."""

    def __init__(self, commands, replies):
        self._commands, self._replies, self._unread = commands, replies, b""
        self._session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], _PATIENCE)[0], "Chromium is silent"
            more = os.read(self._replies, 2**16)
            assert more, "Chromium has gone"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while "id" not in (reply := self._receive()):
            pass
        return reply["result"]

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return reply["result"]["value"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def load(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()


@pytest.fixture
def tab(tmp_path):
    (theirs_in, commands), (replies, theirs_out) = os.pipe(), os.pipe()
    # Chromium wants them as 3 and 4, so neither may be one of those already.
    ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (theirs_in, theirs_out)]
    flags = [*_FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    browser = subprocess.Popen(
        ["bash", "-c", 'exec "$@" 3<&{} 4>&{}'.format(*ends), "-", CHROMIUM, *flags],
        pass_fds=ends,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    for end in (theirs_in, theirs_out, *ends):
        os.close(end)
    try:
        yield Tab(commands, replies)
    finally:
        os.killpg(browser.pid, signal.SIGKILL)
        browser.wait()
        os.close(commands)
        os.close(replies)


def test_hostile_text_is_shown_and_nothing_runs_or_is_fetched(project, tmp_path, tab):
    path = hostile.report(project, tmp_path)
    for domain in ("Page", "Network", "Log"):
        tab.call(f"{domain}.enable")
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    tab.call("Emulation.setDeviceMetricsOverride", **phone)

    def fetched():
        return [sent["request"]["url"] for sent in tab.heard("Network.requestWillBeSent")]

    tab.load(path)
    assert tab.value("document.title").startswith("gaugeblock report")
    assert tab.value("document.querySelectorAll('script, img, link').length") == 0
    assert fetched() == [path.as_uri()]
    # The policy had nothing to block, the page's own style included.
    assert tab.heard("Log.entryAdded") == []
    text = tab.value("document.body.innerText")
    assert all(one in text for one in (hostile.MARKUP, hostile.STYLE, hostile.HIDDEN_SPELT))
    assert hostile.MARKUP in tab.value("document.querySelector('svg title').textContent")
    assert tab.value("document.documentElement.scrollWidth") <= phone["width"]

    # Were the escaping to fail, the policy alone would stop the script.
    page = path.read_text("utf-8").replace("<main>", f"<main>{hostile.MARKUP}")
    path.write_text(page, "utf-8")
    tab.load(path)
    assert tab.value("document.title") != "ran"

    # With neither, these checks do see the text run and fetch.
    path.write_text(page.replace("Content-Security-Policy", ""), "utf-8")
    tab.load(path)
    assert tab.value("document.title") == "ran"
    assert (tmp_path / "probe.png").as_uri() in fetched()
