"""The CPU and memory that judgments cost, beside DSPy and Inspect, and the pace at a fixed latency.

Each contender is a fresh process that judges the same rows through a mock server in another
process. They take turns, so that a change in the machine's load falls on all of them. gaugeblock
alone asks for token probabilities; DSPy runs with its cache off, which can only favour it.
Each keeps its home folder from run to run, and its first run is shown apart.

The peers are heavy, so they live in a Python of their own:

    python3 -m venv /tmp/peers && /tmp/peers/bin/pip install ".[peers]"
    ./run bench runner_speed --peers /tmp/peers/bin/python

With peers, everything runs in a network namespace that has only loopback, which needs Linux.
"""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

import spending
from aiohttp import web

IN_FLIGHT = 64
LATENCY_SECONDS = 0.2
JUDGE = "Pass the reply if it answers the customer's question correctly and politely.\n"
REASON = "The reply answers the question directly, gives the right steps and stays polite."
QUIET = {
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "INSPECT_DISPLAY": "none",
}

# Each script runs in a folder that holds rows.jsonl and judge.md, and prints its count of passes.
PREAMBLE = f"""
import json, os
IN_FLIGHT, JUDGE = {IN_FLIGHT}, open("judge.md").read()
rows = [json.loads(line) for line in open("rows.jsonl")]
"""
BARE = """
import asyncio, pycurl

async def main():
    waiting, passes = iter(rows), []
    async def work():
        curl = pycurl.Curl()
        curl.setopt(pycurl.URL, os.environ["OPENAI_BASE_URL"] + "/chat/completions")
        for row in waiting:
            prompt, parts = JUDGE + row["input"] + row["output"], []
            body = {"model": "mock", "messages": [{"role": "user", "content": prompt}]}
            curl.setopt(pycurl.POSTFIELDS, json.dumps(body))
            curl.setopt(pycurl.WRITEFUNCTION, parts.append)
            await transfers.perform(curl)
            text = json.loads(b"".join(parts))["choices"][0]["message"]["content"]
            passes.append(json.loads(text)["verdict"] == "pass")
    async with pycurl.AsyncCurlMulti() as transfers:
        await asyncio.gather(*(work() for _ in range(min(IN_FLIGHT, len(rows)))))
    print(sum(passes))

asyncio.run(main())
"""
LOADED = """
import gaugeblock
judgments = gaugeblock.load("judge.md", model="openai/mock").batch(rows)
print(sum(judgment.verdict == "pass" for judgment in judgments))
"""
LIBRARY = """
import gaugeblock
result = gaugeblock.open("project").score(rows, criterion="judge.md", model="openai/mock")
print(result.counts.ok)
"""
DSPY = """
import dspy
model = dspy.LM(
    "openai/mock", model_type="chat", cache=False, api_base=os.environ["OPENAI_BASE_URL"]
)
dspy.configure(lm=model, disable_history=True)
judge = dspy.Predict(dspy.Signature("input, output -> reason, verdict", JUDGE))
examples = [dspy.Example(**row).with_inputs("input", "output") for row in rows]
results = judge.batch(examples, num_threads=IN_FLIGHT, disable_progress_bar=True)
print(sum(result.verdict == "pass" for result in results))
"""
INSPECT = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import solver

@solver
def recorded():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("recorded", state.metadata["output"])
        return state
    return solve

samples = [Sample(row["input"], target=JUDGE, metadata=row) for row in rows]
task = Task(samples, solver=recorded(), scorer=model_graded_qa())
[log] = eval(
    task, model="openai/mock", model_args={"responses_api": False}, max_connections=IN_FLIGHT
)
print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))
"""
COMMAND = "score rows.jsonl --criterion judge.md --model openai/mock --project project --json"


class Timing(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    calling: float
    """From the server's first request to its last response."""


def completion(text: str, with_probabilities: bool) -> bytes:
    def entry(token: str, logprob: float) -> dict:
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    choice = {"index": 0, "finish_reason": "stop"}
    choice["message"] = {"role": "assistant", "content": text}
    if with_probabilities:
        others = [entry(token, -4.0) for token in ("fail", " the", " a", " it")]
        chosen = [
            entry(token, -0.1 if token.strip().isalpha() else 0.0)
            for token in re.findall(r" ?\w+|[^\w]", text)
        ]
        choice["logprobs"] = {"content": [e | {"top_logprobs": [e, *others]} for e in chosen]}
    usage = {"prompt_tokens": 300, "completion_tokens": 30, "total_tokens": 330}
    header = {"id": "mock", "object": "chat.completion", "created": 0, "model": "mock"}
    return json.dumps(header | {"choices": [choice], "usage": usage}).encode()


def serve(listener: socket.socket, latency: float) -> None:
    verdict = json.dumps({"reason": REASON, "verdict": "pass"})
    in_tags = f"<reason>\n{REASON}\n</reason>\n\n<verdict>\npass\n</verdict>"
    by_marker = {
        b"top_logprobs": completion(verdict, True),
        b"<verdict>": completion(in_tags, False),
        b"GRADE:": completion(f"{REASON}\n\nGRADE: C", False),
        b"": completion(verdict, False),
    }
    arrivals = []

    async def complete(request: web.Request) -> web.Response:
        body = await request.read()
        arrivals.append(time.monotonic())
        await asyncio.sleep(latency)
        reply = next(reply for marker, reply in by_marker.items() if marker in body)
        return web.Response(body=reply, content_type="application/json")

    async def report(request: web.Request) -> web.Response:
        seen = [len(arrivals), arrivals[-1] + latency - arrivals[0] if arrivals else 0]
        arrivals.clear()
        return web.json_response(seen)

    application = web.Application()
    application.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1", report)])
    web.run_app(application, sock=listener, backlog=1024, access_log=None, print=None)


@contextmanager
def mock_server(latency: float) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        arguments = [sys.executable, __file__, "--serve", str(listener.fileno()), str(latency)]
        with subprocess.Popen(arguments, pass_fds=[listener.fileno()]) as process:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
                seen_by(url)
                yield url
            finally:
                process.terminate()


def seen_by(url: str) -> tuple[int, float]:
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)


def run(arguments: list[str], count: int, url: str, home: str) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "judge.md").write_text(JUDGE)
        with Path(folder, "rows.jsonl").open("w") as file:
            for number in range(count):
                question = f"Where is order {number}, and can I still change its address?"
                reply = f"Order {number} left our warehouse on Monday. " + "Here is how. " * 50
                print(json.dumps({"input": question, "output": reply}), file=file)
        settings = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "mock-key", "HOME": home}
        environment = {"PATH": os.environ["PATH"]} | QUIET | settings
        said, cost = spending.run(arguments, cwd=folder, env=environment)
    printed = json.loads(said.splitlines()[-1])
    judged = printed["counts"]["ok"] if isinstance(printed, dict) else printed
    calls, calling = seen_by(url)
    if not judged == calls == count:
        sys.exit(f"{arguments}\n{judged} judgments from {calls} calls; {count} of each were due.")
    return Timing(*cost, calling)


def measure(
    contenders: dict[str, list[str]], count: int, latency: float, repeats: int
) -> tuple[dict[str, Timing], dict[str, Timing]]:
    """Each one's first run in a new home folder, and the median of those after it."""
    with mock_server(latency) as url, ExitStack() as stack:
        homes = {name: stack.enter_context(tempfile.TemporaryDirectory()) for name in contenders}
        first, *rounds = (
            {
                name: run(arguments, count, url, homes[name])
                for name, arguments in contenders.items()
            }
            for _ in range(1 + repeats)
        )
    return first, {
        name: Timing(*map(median, zip(*(one[name] for one in rounds), strict=True)))
        for name in contenders
    }


def compare(peers: str | None, count: int, repeats: int) -> None:
    ours = {
        "gaugeblock.load": [sys.executable, "-c", PREAMBLE + LOADED],
        "Project.score": [sys.executable, "-c", PREAMBLE + LIBRARY],
        "gaugeblock score": [sys.executable, "-m", "gaugeblock", *COMMAND.split()],
    }
    scripts = {"DSPy": DSPY, "Inspect": INSPECT} if peers else {}
    theirs = {name: [peers, "-c", PREAMBLE + script] for name, script in scripts.items()}
    contenders = {"bare libcurl": [sys.executable, "-c", PREAMBLE + BARE]} | ours | theirs
    first, one = measure(contenders, 1, 0, 3 * repeats)
    _, many = measure(contenders, count, 0, repeats)
    _, slow = measure(contenders, count, LATENCY_SECONDS, repeats)
    ideal = count / IN_FLIGHT * LATENCY_SECONDS
    costs = {
        "CPU-s, one judgment": {name: timing.cpu for name, timing in one.items()},
        "CPU-s, the first time": {name: timing.cpu for name, timing in first.items()},
        "CPU-ms, each further one": {
            name: 1000 * (many[name].cpu - one[name].cpu) / (count - 1) for name in contenders
        },
        f"CPU-s, {count:,}": {name: timing.cpu for name, timing in many.items()},
        f"Peak MB, {count:,}": {name: timing.megabytes for name, timing in many.items()},
    }

    print(f"{IN_FLIGHT} at a time; medians of {repeats}, or of {3 * repeats} for one judgment.")
    print("In brackets is the share of the best peer's.")
    print(f"The ceiling, at {LATENCY_SECONDS * 1000:.0f} ms a call, is {ideal:.2f} s.\n")
    print(f"| | {' | '.join(costs)} | Share of the ceiling, while calling | With start-up |")
    print("|---" * (len(costs) + 3) + "|")
    for name in contenders:
        cells = [
            f"{cost[name]:.3g}"
            + (
                f" ({cost[name] / min(map(cost.get, theirs)):.0%})"
                if theirs and name in ours
                else ""
            )
            for cost in costs.values()
        ]
        paces = f"{ideal / slow[name].calling:.0%} | {ideal / slow[name].wall:.0%}"
        print(f"| {name} | {' | '.join(cells)} | {paces} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has DSPy and Inspect")
    parser.add_argument("--judgments", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(socket.socket(fileno=int(options.serve[0])), float(options.serve[1]))
    elif options.peers and not options.isolated:
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside, "--isolated"])
    else:
        peers = options.peers and str(Path(options.peers).absolute())
        compare(peers, options.judgments, options.repeats)


if __name__ == "__main__":
    main()
