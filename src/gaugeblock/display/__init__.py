"""Results for a person, in a terminal or a notebook, where users' text must stay text."""

from collections.abc import Iterable
from html import escape

from gaugeblock.core.lazy import regex
from gaugeblock.core.results import Result
from gaugeblock.display.layout import Heading
from gaugeblock.display.render import lines

_CONTROL = regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BLOCK = "margin:0;white-space:pre-wrap;background:none"


def harmless(text: Iterable[str]) -> str:
    """The lines joined, with any character that could steer a terminal spelt out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], "\n".join(text))


def text(result: Result) -> str:
    return harmless(lines(result))


def html(result: Result) -> str:
    """It sets no colours, so it suits any theme. MathJax leaves the dollars in a `pre` alone."""
    summary = getattr(result, "summary", None)
    shown = (
        f"<b>{safe}</b>" if line is summary or isinstance(line, Heading) else safe
        for line in lines(result)
        for safe in [escape(harmless([line]))]
    )
    body = "\n".join(shown)
    return f'<pre style="{_BLOCK}">{body}</pre>'
