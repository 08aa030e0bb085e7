"""Cut a log down to a fixture: no bulk, and nothing about the machine that made it."""

import getpass
import json
import re
import sys
from pathlib import Path

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_DROPPED = {
    *("traceback", "traceback_ansi", "stack_trace", "revision", "basePath", "author"),
    *("call", "changes", "events_data", "grading", "reductions", "model_usage", "role_usage"),
    *("usage", "tokenUsage", "tokensUsed", "http", "renderedGradingPrompt", "stats"),
    *("mlflow.user", "mlflow.source.name", "mlflow.artifactLocation", "mlflow.trace.sizeStats"),
}
_EVENTS = ("span_begin", "model", "error")
_EVENT_FIELDS = ("event", "type", "name", "model", "role", "config")
_PATH = re.compile(r"(file://)?/(tmp|home|root|usr|opt|work|Users)/[^\s\"')]*")
_LONGEST = 1000


def _trimmed(value: object) -> object:
    match value:
        case {"event": str()}:
            return {key: value[key] for key in _EVENT_FIELDS if key in value}
        case dict():
            return {key: _trimmed(part) for key, part in value.items() if key not in _DROPPED}
        case [{"event": str()}, *_]:
            return [_trimmed(event) for event in value if event["event"] in _EVENTS]
        case list():
            return [_trimmed(part) for part in value]
        case str():
            text = "someone" if value == getpass.getuser() else _PATH.sub("PATH", value)
            return text if len(text) <= _LONGEST else f"{text[:100]} [cut] {text[-200:]}"
    return value


def _document(text: str | bytes) -> str:
    return json.dumps(_trimmed(json.loads(text)), ensure_ascii=False, separators=(",", ":")) + "\n"


def trim(log: Path, fixture: Path) -> None:
    if log.suffix == ".eval":
        with zipfile.ZipFile(log) as whole, zipfile.ZipFile(fixture, "w") as cut:
            for member in whole.infolist():
                if not re.search("summaries|reductions", member.filename):
                    content = _document(whole.read(member))
                    cut.writestr(member.filename, content, member.compress_type)
    else:
        text = log.read_text("utf-8")
        documents = text.splitlines() if log.suffix == ".jsonl" else [text]
        fixture.write_text("".join(map(_document, documents)), "utf-8")
