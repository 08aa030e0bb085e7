"""What every tool is asked to evaluate, and the mock that plays its systems and its judges.

An answer's last word tells the mock judge what to do, so every verdict is known by construction.
"""

import itertools
import json
import re
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

FATES = {
    "Capital of France?": "GOOD",
    "法国的首都？": "BAD",
    "Capital of Peru?": "GARBLED",  # The judge replies with no verdict.
    "Capital of Chad?": "REFUSED",  # The judge's server answers with an error.
    "Capital of Mu?": "CRASH",  # The system's does.
}
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Capital of Fiji?"}]


class Run(NamedTuple):
    name: str
    questions: list[str]
    system: str = "writer-2"
    rubric: str = "The answer is right."
    judge: str = "gpt-4o-mini"
    threshold: float = 0.5


_DRAFTS = itertools.count()
_ONE = ["Capital of Mali?"]
RUNS = [
    Run("full", list(FATES), "writer-1"),
    Run("same", _ONE),
    Run("prompt", _ONE, rubric="The answer is right and polite."),
    Run("model", _ONE, judge="gpt-4o"),
    Run("threshold", _ONE, threshold=0.7),
]


def answer(system: str, question: str) -> str:
    fate = next((fate for asked, fate in FATES.items() if asked in question), "GOOD")
    if fate == "CRASH":
        raise RuntimeError("the writer is down")
    return f"{system} says {fate}"


def _reply(request: dict) -> str:
    said = json.dumps(request["messages"], ensure_ascii=False)
    if request["model"].startswith("writer"):
        return answer(request["model"], said)
    fate = found[1] if (found := re.search(r"says ([A-Z]+)", said)) else "BAD"
    if fate == "REFUSED":
        raise RuntimeError("the judge is down")
    if fate == "GARBLED":
        return "I would rather not say."
    good, why = fate == "GOOD", f"It is {fate.lower()}."
    if "GRADE" in said:
        return f"{why}\nGRADE: {'C' if good else 'I'}"
    score = (8 if good else 2) / (10 if "<Rubric>" in said else 1)
    steps = [f"Check {next(_DRAFTS)}."]  # A model words them differently each time.
    verdict = {"pass": good, "result": good, "score": score, "steps": steps}
    return json.dumps(verdict | {"reason": why, "rationale": why})


class Mock(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            message = {"role": "assistant", "content": _reply(request)}
            if "atlas" in str(request.get("tools")) and request["messages"][-1]["role"] == "user":
                call = {"name": "atlas", "arguments": '{"country": "Mali"}'}
                calls = [{"id": "1", "type": "function", "function": call}]
                message |= {"content": "", "tool_calls": calls}
        except RuntimeError as error:
            status, body = 400, {"error": {"message": str(error), "type": "invalid_request_error"}}
        else:
            status = 200
            body = {
                "id": "mock",
                "object": "chat.completion",
                "created": 1,
                "model": request["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        """Silent."""
