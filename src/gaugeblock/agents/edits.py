"""The edits that a model writes: how they are asked for, and how they are read.

A small model can answer with one fenced block, or with the bare text of a prompt. A strong one
can change several files, in whole or in part, and set parameters.
"""

import re

import msgspec

from gaugeblock.agents.snapshot import Snapshot
from gaugeblock.judges.template import placeholders
from gaugeblock.judges.writing import without_thinking

_FENCE = re.compile(r"(`{3,})\s*([^`\s]*)\s*")
_DECORATION = "#*`: \t"
_HEADING = re.compile(r"(FILE|DELETE|SET)\b[:*` ]+(.+)", re.I)
_HEADING_INSIDE = re.compile(r"(?:# )?FILE: (\S+)\n")
_REPLACEMENT = re.compile(r"^<{5,} SEARCH\n(.*?)^={5,}\n(.*?)^>{5,} REPLACE$", re.S | re.M)


def instructions(snapshot: Snapshot, focus: str | None) -> str:
    """The simplest reply comes last, where a small model heeds it most."""
    setting = "To change a parameter, write a line `SET name = value`, with the value as JSON."
    if focus is None:
        return setting
    return "\n".join(
        [
            "To change or add any file, write `FILE: path` on a line, then its whole new text in "
            "a fenced block. For a small change, the block may instead hold `<<<<<<< SEARCH`, "
            "the exact old lines, `=======`, the new lines and `>>>>>>> REPLACE`, each on lines "
            "of their own. `DELETE: path` removes a file.",
            *[setting] * bool(snapshot.declared),
            f"\nUnless another change would help more, improve {focus}. Keep its placeholders and "
            f"function names. Write the whole new {focus} in one fenced block.",
        ]
    )


def block(path: str, text: str) -> str:
    """A file, as a reply is to write it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"FILE: {path}\n{fence}\n{text.rstrip()}\n{fence}"


def applied(snapshot: Snapshot, reply: str, focus: str | None) -> Snapshot:
    """The child that a reply describes. Raises `ValueError` with why there is none."""
    reply = without_thinking(reply).replace("\r\n", "\n")
    files: dict[str, str | None] = {}
    values: dict[str, object] = {}
    unnamed: list[str] = []
    path, lines = None, reply.split("\n")[::-1]
    while lines:
        line = lines.pop().strip()
        bare = line.strip(_DECORATION)
        heading = _HEADING.fullmatch(bare)
        verb, rest = (heading[1].upper(), heading[2]) if heading else ("", bare)
        name, _, value = (part.strip(" `") for part in rest.partition("="))
        if opening := _FENCE.fullmatch(line):
            text = _until_closed(lines, len(opening[1]))
            # Small models put the heading inside the block.
            if inside := _HEADING_INSIDE.match(text):
                path, text = inside[1], text[inside.end() :]
            if path:
                files[path] = _patched(path, files.get(path) or snapshot.files.get(path, ""), text)
            else:
                unnamed.append(text)
            path = None
        elif verb == "SET" and value and (line.startswith("SET") or name in snapshot.values):
            values[name] = _value(value)
        elif verb == "DELETE" and rest in snapshot.files and "DELETE" in line:
            files[rest] = None
        elif (verb == "FILE" and " " not in rest) or (verb != "DELETE" and rest in snapshot.files):
            path = rest
    if focus and not files:
        old = snapshot.files[focus]
        if unnamed:
            files[focus] = _patched(focus, old, max(unnamed, key=len))
        elif not values and _is_whole_prompt(reply, focus, old):
            files[focus] = f"{reply.strip()}\n"
    if not files and not values:
        raise ValueError("the reply holds no edit")
    return snapshot.edited(files, values)


def _until_closed(lines: list[str], width: int) -> str:
    """Take a block off the stack of lines. A fence that names a language opens one inside it."""
    taken, depth = list[str](), 1
    while lines:
        line = lines.pop()
        if (fence := _FENCE.fullmatch(line)) and len(fence[1]) >= width:
            depth += 1 if fence[2] else -1
            if not depth:
                return "".join(taken)
        taken.append(f"{line}\n")
    raise ValueError("a fenced block is never closed")


def _patched(path: str, old: str, text: str) -> str:
    replacements = _REPLACEMENT.findall(text) if text.count("<<<<<") <= 100 else []
    if not replacements and "<<<<< SEARCH" in text:
        raise ValueError(f"a replacement in {path} is not well formed")
    # A block never shows whether the file ends its last line.
    changed = old if old.endswith("\n") else f"{old}\n"
    for sought, new in replacements:
        if (count := changed.count(sought)) != 1:
            raise ValueError(f"the lines to replace occur {count} times in {path}, not once")
        changed = changed.replace(sought, new)
    changed = changed if replacements else text
    return old if changed.rstrip() == old.rstrip() and old else changed


def _value(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text.strip("'")


def _is_whole_prompt(reply: str, path: str, old: str) -> bool:
    """Its placeholders tell a rewritten prompt from talk about one."""
    wanted = set(placeholders(old))
    return path.endswith((".md", ".txt")) and bool(wanted) and wanted <= set(placeholders(reply))
