"""The local page on which people label and approve."""

import sys
import webbrowser
from contextlib import suppress
from queue import Empty
from threading import Thread

from gaugeblock.core.progress import silent
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.web.server import Server
from gaugeblock.web.sitting import Sitting

_IDLE_SECONDS = 0.1


def serve(desk: Desk, by: str, port: int, browser: bool) -> list[str]:
    """Until someone finishes, or Ctrl-C. Returns notes for the report.

    The desk's work stays on the caller's thread, which needs no event loop and may have one.
    """
    sitting, progress = Sitting(desk, by), desk.space.progress
    with Server(port) as server, suppress(KeyboardInterrupt):
        line = f"Label at {server.address} and end with Finish or Ctrl-C."
        if progress is silent:
            print(line, file=sys.stderr, flush=True)  # Without it the call would only hang.
        progress(line)
        if browser:
            # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[server.address_for_one_use], daemon=True).start()
        while not sitting.is_finished:
            try:
                request, reply = server.requests.get(timeout=_IDLE_SECONDS)
            except Empty:
                sitting.prepare()
            else:
                reply.set_result(sitting.reply(request))
    return sitting.notes()
