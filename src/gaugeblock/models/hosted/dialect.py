"""Which optional parameters a model takes, learned from the ones that it refuses."""

import re

from gaugeblock.core.asking import Request
from gaugeblock.core.lazy import regex
from gaugeblock.models.base import Call
from gaugeblock.models.hosted.wire import Wire, without_sizes
from gaugeblock.models.providers import Endpoint

_FORMAT = r"response.?format|output_config|structured.output|json.(mode|object)|schema|grammar"
_NAMED_BY = {
    feature: regex(pattern, re.IGNORECASE)
    for feature, pattern in {
        "logprobs": r"log.?prob",
        "temperature": r"temperature",
        "seed": r"\bseed\b",
        "max_tokens": r"max_tokens",
        "max_completion_tokens": r"max_completion_tokens",
        "schema sizes": r"(min|max)_?(length|items)|invalid.{0,20}schema|grammar|too many states",
        "json_schema": _FORMAT,
        "json_object": _FORMAT,
    }.items()
}
_LIMIT_NAMES = frozenset({"max_tokens", "max_completion_tokens"})
# What to leave out, one more each time, when a refusal names nothing.
_SUSPECTS = ("logprobs", "seed", "schema sizes", "json_schema", "json_object", "temperature")


class Dialect:
    def __init__(self, endpoint: Endpoint, wire: Wire) -> None:
        self._refused = set(wire.lacks)
        self._accepted: set[str] = set()
        if endpoint.provider.seller:
            self._refused.add("seed")
        # OpenAI's own newer models refuse the older name. Ollama ignores the newer one.
        prefers_newer = endpoint.is_sellers_own and endpoint.provider.seller in ("openai", "azure")
        self._limit_names = sorted(_LIMIT_NAMES, reverse=not prefers_newer)

    def features(self, call: Call) -> frozenset[str]:
        request, left_out = call.request, self._refused | call.without
        wanted = {"temperature", self._limit_name(left_out)}
        if request.probabilities:
            wanted.add("logprobs")
        if request.temperature > 0:
            wanted.add("seed")
        if request.schema:
            wanted |= _format(request, left_out)
        return frozenset(wanted - left_out)

    def accept(self, call: Call, sent: frozenset[str]) -> None:
        """What was left out on trial stays out, unless other calls got by with it."""
        self._accepted |= sent
        if call.without:
            self._refused |= call.without - self._accepted

    def drop_named(self, call: Call, sent: frozenset[str], complaint: str) -> bool:
        named = {feature for feature in sent if _NAMED_BY[feature].search(complaint)}
        if "schema sizes" in named:
            named.discard("json_schema")
        # A call never goes out with no token limit at all.
        if self._refused | call.without | named >= _LIMIT_NAMES:
            named -= _LIMIT_NAMES
        call.without |= named
        self._refused |= named - self._accepted
        return bool(named)

    def drop_suspect(self, call: Call, sent: frozenset[str]) -> bool:
        suspects = [feature for feature in _SUSPECTS if feature in sent - self._accepted]
        call.without |= set(suspects[:1])
        return bool(suspects)

    def refuses(self, feature: str) -> bool:
        return feature in self._refused

    def _limit_name(self, left_out: set[str]) -> str:
        first, second = self._limit_names
        return second if first in left_out else first


def _format(request: Request, left_out: set[str]) -> set[str]:
    if "json_schema" in left_out:
        return {"json_object"}
    if "schema sizes" in left_out or without_sizes(request.schema) == request.schema:
        return {"json_schema"}
    return {"json_schema", "schema sizes"}
