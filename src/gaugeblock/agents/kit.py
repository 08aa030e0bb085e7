"""The agent's side of the broker. This file's text is also what runs in the sandbox.

Nothing here is trusted: evolved code can change all of it. The caps are in `broker.py`.
"""

# Every fork would pay to import pathlib or inspect.
# ruff: noqa: PTH103, PTH107, PTH109, PTH120, PTH123

import json
import os
import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

NAMES = ("task", "parameters", "extra", "files", "sample", "caps", "ask", "judge", "tools")


class CallError(Exception):
    """A model or a tool could not answer this call. The agent may catch it and go on."""


class Fields(dict[str, Any]):
    """A dict whose entries are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no {name}, only: {', '.join(self) or 'nothing'}")
        return self[name]


def arguments(
    names: Sequence[str], given: dict[str, Any], send: Callable[[str], list[Any]]
) -> dict[str, Any]:
    """Those that a function names. `send` takes a call as JSON, and gives [value, error]."""

    def call(kind: str, **fields: object) -> Any:
        value, error = send(_as_json({"kind": kind, **fields}))
        if error:
            raise CallError(error)
        return value

    def ask(prompt: str | Sequence[str], temperature: float | None = None) -> Any:
        replies = call("ask", prompts=_listed(prompt), temperature=temperature)
        return replies[0] if isinstance(prompt, str) else replies

    def judge(candidate: str | Sequence[str], by: str = "") -> Any:
        found = list(map(Fields, call("judge", candidates=_listed(candidate), by=by)))
        return found[0] if isinstance(candidate, str) else found

    def use(name: str, /, *positional: object, **keywords: object) -> Any:
        return call("tool", name=name, positional=positional, keywords=keywords)

    kit = given | {name: Fields(given[name]) for name in ("task", "parameters", "caps")}
    kit |= {"ask": ask, "judge": judge, "tools": Fields({n: partial(use, n) for n in kit["tools"]})}
    return {name: kit[name] for name in names if name in NAMES}


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace").decode()


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def as_text(result: object) -> str:
    if result is None:
        raise TypeError("the agent returned None, not its output")
    return result if isinstance(result, str) else _as_json(result)


def described(error: BaseException, folder: str) -> str:
    """The error, and the last line in that folder through which it passed."""
    place, frames = "", error.__traceback__
    while frames:
        if (file := frames.tb_frame.f_code.co_filename).startswith(f"{folder}/"):
            place = f" ({file[len(folder) + 1 :]}, line {frames.tb_lineno})"
        frames = frames.tb_next
    return f"{type(error).__name__}: {error}".replace(f"{folder}/", "")[:1000] + place


def replay(
    entry: str, given: dict[str, Any], seed: str, answered: list[Any], exchange: int, room: int
) -> NoReturn:
    """In the sandbox: run from the start, until the end or a call that has no answer yet."""
    folder, answers = os.getcwd(), iter(answered)

    # Raising would not do, since `except:` could swallow the call.
    def stop(ending: str, text: str) -> NoReturn:
        message = _as_json([ending, text])
        if len(message) > room:
            stop("error", f"its {ending} is over {room:,} characters long")
        os.write(exchange, json.dumps(["returned", message, ""]).encode() + b"\n")
        # An empty folder spares the worker two processes.
        for name in filter(os.path.isfile, given["files"]):
            os.remove(name)
        os._exit(0)

    def send(call: str) -> list[Any]:
        earlier, *answer = next(answers, None) or stop("call", call)
        if call != earlier:
            stop("error", "its calls differ between runs; only `random` may vary them")
        return list(answer)

    try:
        for name, text in given["files"].items():
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with open(name, "w", encoding="utf-8", newline="") as file:
                file.write(text)
        path, _, name = entry.partition(".py:")
        sys.path[:0] = [os.path.dirname(f"{folder}/{path}"), folder]
        module = path.replace("/", ".")
        sys.modules.pop(module, None)
        random.seed(seed)
        function = getattr(import_module(module), name)
        inner = function
        while hasattr(inner, "__wrapped__"):
            inner = inner.__wrapped__
        code = inner.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        stop("output", as_text(invoke(function, names, given, send)))
    except BaseException as error:
        stop("error", described(error, folder))


def invoke(
    function: Callable[..., object],
    names: Sequence[str],
    given: dict[str, Any],
    send: Callable[[str], list[Any]],
) -> object:
    """A first argument with a name of its own is the task."""
    first = [Fields(given["task"])] if names and names[0] not in NAMES else []
    return function(*first, **arguments(names, given, send))
