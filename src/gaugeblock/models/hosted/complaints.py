"""What a server meant by an error. Providers agree on little but the words they use."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from gaugeblock.core.lazy import regex
from gaugeblock.models.hosted.wire import decoded

Meaning: TypeAlias = Literal[
    "quota",
    "key",
    "model",
    "refused",
    "too_long",
    "limit_too_large",
    "limit_reached",
    "request",
    "rate_limit",
    "overload",
    "fault",
]

# Other fields, such as `input`, may echo the prompt, whose words must not be taken for the cause.
_TELLING = (
    *("error", "detail", "details", "metadata"),
    *("message", "msg", "raw", "loc", "param", "code", "type", "error_code", "error_type"),
)
_QUOTA = regex(
    r"insufficient_quota|credit.balance|billing_(hard_limit|not_active|error)"
    r"|insufficient (credits|balance)|api usage limits|spend_limit|budget.{0,12}exceeded"
)
_REFUSED = regex(r"content.filter|content.(management.)?policy|was flagged|prohibited_content")
_TOO_LONG = regex(
    r"context.(length|window|size|limit)|(prompt|input) is too long|maximum model length"
    r"|input token count.{0,40}exceeds|string_(above_max_length|too_long)|maximum prompt length"
)
_LIMIT_TOO_LARGE = regex(
    r"max_(completion_)?tokens.{0,40}(too large|at most|less than|range|\d > \d)"
)
_KEY = regex(r"api.key.{0,12}(not valid|invalid|expired)|(valid|incorrect) (x-)?api.key")
_MODEL = regex(
    r"model.not.found|(invalid|unknown|valid|no such) model|model \S+ (does not exist|not found)"
)
_decoder = msgspec.json.Decoder()


class Complaint(Struct, frozen=True):
    status: int
    text: str
    meaning: Meaning
    retry_after: float | None
    may_name_a_parameter: bool = False


def understand(status: int, headers: Mapping[str, str], body: bytes) -> Complaint:
    content, whole = decoded(body, _decoder), body.decode(errors="replace")
    retry_after = _retry_after(headers, whole)
    if status < 300:
        if not (content := _error_inside(content)):
            return Complaint(status, "the body holds no reply", "fault", retry_after)
        code = str(content.get("code")) if isinstance(content, dict) else ""
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else status
    text = " ".join(dict.fromkeys(_words(content))) or whole
    # A proxy's error page may hold any word at all.
    telling = "" if text.lstrip().startswith("<") else text.lower()
    may_name = bool(telling) and status != 401 and status <= 501
    return Complaint(status, text, _meaning(status, telling), retry_after, may_name)


def _words(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _words(part)
    elif isinstance(content, dict):
        yield from _words([content.get(field) for field in _TELLING])


def _error_inside(content: Any) -> Any:
    """A gateway that has already sent 200 puts the error, and its status, in the body."""
    match content:
        case {"choices": [{"error": error}, *_]} | {"error": error}:
            return error
    return None


def _meaning(status: int, text: str) -> Meaning:
    if "in_flight_budget" in text:
        # OpenRouter's 402 for too many calls at once, though there is credit.
        return "rate_limit"
    if status == 402 or _QUOTA.search(text):
        return "quota"
    if status == 429:
        # One request that exceeds the limit for a whole minute will never get through.
        return "request" if "request too large" in text else "rate_limit"
    if status in (503, 529):
        return "overload"
    if status >= 500 or status in (408, 409, 425, 499):
        return "fault"
    if status == 401 or _KEY.search(text):
        return "key"
    if _REFUSED.search(text):
        return "refused"
    if status == 413 or _TOO_LONG.search(text):
        return "too_long"
    if _LIMIT_TOO_LARGE.search(text):
        return "limit_too_large"
    if "output limit was reached" in text:
        return "limit_reached"
    if status in (404, 405) or 300 <= status < 400 or _MODEL.search(text):
        return "model"
    if status in (403, 407):
        return "key"
    return "request" if status >= 400 else "fault"


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    given = headers.get("retry-after", "")
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    if (seconds := _number(given)) is not None:
        return seconds
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(given):
            return max(0.0, mktime_tz(date) - time.time())
    in_gemini_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', body)
    return _number(in_gemini_body[1]) if in_gemini_body else None


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
