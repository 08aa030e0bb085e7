"""Chat messages and retrieved passages as the text that a judge should read."""

import ast
import json
import warnings
from itertools import takewhile
from typing import Any, NamedTuple

from gaugeblock.core.lazy import regex
from gaugeblock.tables.cells import as_text, plain

_ROLES = {
    **dict.fromkeys(("user", "human"), "User"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "bot", "model"), "Assistant"),
    **dict.fromkeys(("system", "developer"), "System"),
    **dict.fromkeys(("tool", "function", "observation"), "Tool"),
}
_BODY_KEYS = ("content", "value", "parts")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_UNSPOKEN_PARTS = ("thinking", "redacted_thinking", "reasoning")
_MENTIONS_CHAT = regex(r"""["'](role|from|type|messages)["']\s*:""")
_OPENS_TEXT_LIST = regex(r"""\[\s*["'\]]""")
_IMITATES_TOOL = regex(r"\[(?=tool (?:call|result):)")
_ASIDES = {"Tool": "tool result", "User": "user", "System": "system"}


class Message(NamedTuple):
    role: str
    text: str

    @property
    def calls_tool(self) -> bool:
        return self.role == "Assistant" and "[tool call: " in self.text


def is_chat(value: object) -> bool:
    """Whether a JSON value is a message, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and _is_message(first)


def input_text(cell: object) -> str:
    messages = _messages(cell)
    return _transcript(messages) if messages else as_text(cell)


def prompt_text(cell: object) -> str:
    """The input, where one cell holds the whole conversation and so the output as well."""
    messages = _messages(cell)
    return _transcript(messages[: _reply_start(messages)]) if messages else as_text(cell)


def output_text(cell: object) -> str:
    """The assistant's last reply or, if it called a tool, its whole trajectory."""
    messages = _messages(cell, speaker="Assistant")
    if not messages:
        return as_text(cell)
    turns = messages[_reply_start(messages) :]
    if any(message.calls_tool for message in turns):
        steps = (_aside(_ASIDES[role], text) if role in _ASIDES else text for role, text in turns)
        return as_text("\n".join(filter(None, steps)))
    reply = [text for role, text in turns if role == "Assistant"]
    return as_text("\n\n".join(filter(None, reply)) if reply else cell)


def context_text(cell: object) -> str:
    listed = isinstance(cell, str) and _OPENS_TEXT_LIST.match(cell)
    passages = _deserialised(str(cell)) if listed else plain(cell)
    if isinstance(passages, list) and all(isinstance(passage, str) for passage in passages):
        return as_text("\n\n".join(passages))
    return input_text(cell)


def _transcript(messages: list[Message]) -> str:
    if [message.role for message in messages] == ["User"]:
        return as_text(messages[0].text)
    return as_text("\n\n".join(f"{role}: {text}" for role, text in messages))


def _reply_start(messages: list[Message]) -> int:
    before_tools = takewhile(lambda message: not message.calls_tool, messages)
    prompts = (i for i, message in enumerate(before_tools, 1) if message.role in ("User", "System"))
    return max(prompts, default=0)


def _messages(cell: object, speaker: str = "User") -> list[Message]:
    """The messages in a cell; none if it holds anything else. Bare parts are the speaker's."""
    if isinstance(cell, str):
        if not (cell.startswith(("[", "{")) and _MENTIONS_CHAT.search(cell)):
            return []
        value = _deserialised(cell)
    else:
        value = plain(cell)
    if isinstance(value, dict):
        value = value["messages"] if value.keys() == {"messages"} else [value]
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return []
    if all(map(_is_message, value)):
        return [message for item in value for message in _turns(item)]
    if _is_content(value):
        return [Message(speaker, _content(value))]
    return []


def _deserialised(text: str) -> Any:
    """A value that was written into a text cell as JSON, or by pandas as Python; else None."""
    for parse in (json.loads, _python_literal):
        try:
            return plain(parse(text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _role(item: dict[str, Any]) -> str | None:
    role = item.get("role") or item.get("from")
    return _ROLES.get(role.lower()) if isinstance(role, str) else None


def _is_message(item: dict[str, Any]) -> bool:
    return _role(item) is not None and not item.keys().isdisjoint((*_BODY_KEYS, "tool_calls"))


def _is_content(parts: list[dict[str, Any]]) -> bool:
    """Strict, because an output may be any JSON with a `type`, such as a form's fields."""
    return all("type" in part for part in parts) and any(
        part["type"] == "tool_use" or (part["type"] in _TEXT_PARTS and "text" in part)
        for part in parts
    )


def _turns(item: dict[str, Any]) -> list[Message]:
    """Anthropic's protocol sends tool results in the user's name."""
    parts = item.get("content")
    if _role(item) != "User" or not isinstance(parts, list) or not any(map(_is_result, parts)):
        return [_message(item)]
    return [
        Message("Tool", _content(part.get("content")))
        if _is_result(part)
        else Message("User", _part(part))
        for part in parts
    ]


def _is_result(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "tool_result"


def _message(item: dict[str, Any]) -> Message:
    body = next((item[key] for key in _BODY_KEYS if item.get(key) is not None), None)
    calls = item.get("tool_calls") or item.get("function_call") or []
    pieces = [_content(body), _words(item.get("refusal"))]
    pieces += map(_tool_call, calls if isinstance(calls, list) else [calls])
    return Message(_role(item) or "", "\n".join(filter(None, pieces)))


def _content(body: Any) -> str:
    if isinstance(body, list):
        return "\n".join(filter(None, map(_part, body)))
    return _words(body)


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return _words(part)
    match part.get("type"):
        case kind if kind in _UNSPOKEN_PARTS:
            return ""
        case "tool_use":
            return _tool_call(part)
        case "tool_result":
            return _aside("tool result", _content(part.get("content")))
        case kind if kind in _TEXT_PARTS or (kind is None and "text" in part):
            return _words(part.get("text") or part.get("refusal"))
        case "image" | "image_url" | "input_image":
            return "[image]"
        case "audio" | "input_audio":
            return "[audio]"
        case "document" | "file" | "input_file":
            return "[file]"
    return _words(part)


def _tool_call(call: Any) -> str:
    match call:
        case {"function": dict(function)}:
            return _tool_call(function)
        case {"name": name}:
            arguments = call.get("arguments") or call.get("input") or call.get("args")
            return _aside("tool call", f"{name}({as_text(arguments)})")
    return _aside("tool call", call)


def _aside(kind: str, body: object) -> str:
    return f"[{kind}: {_words(body)}]"


def _words(value: object) -> str:
    """Text in which nothing can pass for a tool's call or result."""
    return _IMITATES_TOOL.sub(r"[\\", as_text(value))
