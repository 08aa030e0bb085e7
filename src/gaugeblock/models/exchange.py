"""One attempt at a hosted model: what to send, and what to make of the answer."""

import msgspec

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models import chat, complaints, messages
from gaugeblock.models.base import Amended, Attempt, Call, Outcome, Rejected, Setback
from gaugeblock.models.complaints import Complaint
from gaugeblock.models.connection import Connection, NoResponse
from gaugeblock.models.dialect import Dialect
from gaugeblock.models.ollama import OllamaContext
from gaugeblock.models.providers import Endpoint
from gaugeblock.models.usage import UNBILLED
from gaugeblock.models.wire import Completion

_THINKING_ROOMS = (4_096, 16_384)
_LONGEST_QUOTE = 300
# A gateway gave up, and the model behind it may have gone on.
_GATEWAY_TIMEOUTS = (504, 524)


class Exchange:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._wire = chat.WIRE if endpoint.provider.protocol == "chat" else messages.WIRE
        self._connection = Connection(endpoint, self._wire.path, self._wire.headers)
        self._dialect = Dialect(endpoint, self._wire)
        self._ollama = OllamaContext(endpoint, self._connection)
        self._thinking_room = 0

    def token_limit(self, call: Call) -> int:
        return max(call.request.max_tokens, call.thinking_room, self._thinking_room)

    async def attempt(self, call: Call, limit: int) -> Attempt:
        sent = self._dialect.features(call)
        body = self._wire.write(self._endpoint.model, call.request, limit, sent)
        response = await self._connection.post(msgspec.json.encode(body))
        if isinstance(response, NoResponse):
            return Setback(self._quoted(response.cause)), None if response.was_sent else UNBILLED
        is_success = 200 <= response.status < 300
        if is_success and (completion := self._wire.read(response.body)):
            self._dialect.accept(call, sent)
            return await self._completed(call, limit, completion), completion.usage
        complaint = complaints.understand(response.status, response.headers, response.body)
        may_be_billed = is_success or response.status in _GATEWAY_TIMEOUTS
        return self._failed(call, sent, complaint), None if may_be_billed else UNBILLED

    async def close(self) -> None:
        await self._connection.close()

    async def _completed(self, call: Call, limit: int, completion: Completion) -> Outcome:
        reply, usage = completion.reply, completion.usage
        if completion.is_from_ollama and usage and await self._ollama.was_filled_by(usage.input):
            return Reply("", "too_long")
        if not _is_all_thought(reply):
            self._thinking_room = max(self._thinking_room, call.thinking_room)
        elif larger := [room for room in _THINKING_ROOMS if room >= 2 * limit]:
            call.thinking_room = larger[0]
            return Amended()
        text = self._connection.credentials.hide_in_reply(reply.text)
        return reply if text == reply.text else Reply(text, reply.ending)

    def _failed(self, call: Call, sent: frozenset[str], complaint: Complaint) -> Outcome:
        meaning, name, provider = complaint.meaning, self._endpoint.name, self._endpoint.provider
        said = f"HTTP {complaint.status}: {self._quoted(complaint.text)}"
        if meaning in ("request", "too_long") and call.thinking_room > self._thinking_room:
            # The same call was taken with a smaller limit.
            return Reply("", "truncated")
        if meaning == "refused" or meaning == "too_long":
            return Reply("", meaning)
        if meaning == "quota":
            raise SuspendedError(f"{name} is out of quota or credit ({said}).", "Add some.")
        if meaning == "rate_limit" or meaning == "overload":
            return Setback(said, meaning, complaint.retry_after)
        if complaint.status != 401 and self._dialect.drop_named(call, sent, complaint.text):
            return Amended()
        if meaning == "fault":
            return Setback(said, meaning, complaint.retry_after)
        if meaning == "request":
            return Amended() if self._dialect.drop_suspect(call, sent) else Rejected(said)
        where = self._endpoint.address
        if meaning == "key":
            raise ModelError(
                f"{where} refused access to {name} ({said}).", f"Check {provider.key_variables[0]}."
            )
        what = "redirects, which is never followed," if complaint.status < 400 else "has no model"
        raise ModelError(
            f"{where} {what} for {name} ({said}).",
            f"Check the model's name and {provider.url_variable}.",
        )

    def _quoted(self, text: str) -> str:
        words = " ".join(self._connection.credentials.hide_in_error(text).split())
        return words[:_LONGEST_QUOTE] or "no reason given"


def _is_all_thought(reply: Reply) -> bool:
    if reply.ending != "truncated":
        return False
    text = reply.text.lstrip()
    return not text or (text.startswith("<think>") and "</think>" not in text)
