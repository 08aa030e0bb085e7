"""What a server meant by an error. Providers agree on little but the words they use."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from gaugeblock.models.wire import decoded

Meaning: TypeAlias = Literal[
    "quota", "key", "model", "refused", "too_long", "request", "rate_limit", "overload", "fault"
]

# Other fields, such as `input`, may echo the prompt, whose words must not be taken for the cause.
_TELLING = ("error", "message", "detail", "msg", "loc", "param", "code", "type", "metadata", "raw")
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_(hard_limit|not_active|error)"
    r"|insufficient (credits|balance)|api usage limits|spend_limit|budget.{0,12}exceeded"
)
_REFUSED = re.compile(
    r"content_filter|content.(management.)?policy|content filtering policy|invalid_prompt"
    r"|was flagged|prohibited_content"
)
_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too long|maximum model length"
    r"|input token count.{0,40}exceeds|string_above_max_length|maximum prompt length"
)
_KEY = re.compile(r"api.key.{0,12}(not valid|invalid|expired)|(valid|incorrect) (x-)?api.key")
_MODEL = re.compile(
    r"model.not.found|(invalid|unknown|valid|no such) model|model \S+ (does not exist|not found)"
)
_decoder = msgspec.json.Decoder()


class Complaint(Struct, frozen=True):
    status: int
    text: str
    meaning: Meaning
    retry_after: float | None


def understand(status: int, headers: Mapping[str, str], body: bytes) -> Complaint:
    content = decoded(body, _decoder)
    whole = body.decode(errors="replace")
    text = " ".join(dict.fromkeys(_words(content))) or whole
    if status < 300:
        status = _status_inside(content)
    return Complaint(status, text, _meaning(status, text.lower()), _retry_after(headers, whole))


def _words(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _words(part)
    elif isinstance(content, dict):
        yield from _words([content.get(field) for field in _TELLING])


def _status_inside(content: Any) -> int:
    """A gateway that has already sent 200 puts the real status in the body."""
    match content:
        case {"error": {"code": code}} | {"choices": [{"error": {"code": code}}, *_]}:
            return int(code) if re.fullmatch(r"[45]\d\d", str(code)) else 200
    return 200


def _meaning(status: int, text: str) -> Meaning:
    if status == 402 or _QUOTA.search(text):
        return "quota"
    if status == 429:
        # One request that exceeds the limit for a whole minute will never get through.
        return "request" if "request too large" in text else "rate_limit"
    if status in (503, 529):
        return "overload"
    if status == 401 or (status < 500 and _KEY.search(text)):
        return "key"
    if status < 500 and _REFUSED.search(text):
        return "refused"
    if status == 413 or _TOO_LONG.search(text):
        return "too_long"
    if status in (404, 405) or 300 <= status < 400 or (status < 500 and _MODEL.search(text)):
        return "model"
    if status in (403, 407):
        return "key"
    return "request" if 400 <= status < 500 and status not in (408, 409, 425, 499) else "fault"


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    given = headers.get("retry-after", "")
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    if (seconds := _number(given)) is not None:
        return seconds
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
