"""One attempt at a hosted model: what to send, and what to make of the answer."""

import msgspec

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.core.progress import Progress
from gaugeblock.models.base import Amended, Attempt, Call, Outcome, Rejected, Setback
from gaugeblock.models.hosted import chat, complaints, messages
from gaugeblock.models.hosted.complaints import Complaint
from gaugeblock.models.hosted.connection import Connection, NoResponse
from gaugeblock.models.hosted.dialect import Dialect
from gaugeblock.models.hosted.ollama import OllamaContext
from gaugeblock.models.hosted.room import Room
from gaugeblock.models.hosted.wire import Completion
from gaugeblock.models.providers import Endpoint
from gaugeblock.models.usage import UNBILLED

_LONGEST_QUOTE = 300
_WAIT_WORTH_A_WORD_SECONDS = 5
# A gateway gave up, and the model behind it may have gone on.
_GATEWAY_TIMEOUTS = (504, 524)
_NO_TEXT = Reply("", "truncated")


class Exchange:
    def __init__(self, endpoint: Endpoint, progress: Progress) -> None:
        self.room = Room()
        self._endpoint, self._progress = endpoint, progress
        self._wire = chat.WIRE if endpoint.provider.protocol == "chat" else messages.WIRE
        self._connection = Connection(endpoint, self._wire.path, self._wire.headers)
        self._dialect = Dialect(endpoint, self._wire)
        self._ollama = OllamaContext(endpoint, self._connection)
        self._said: set[str] = set()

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
        may_be_billed = (
            is_success
            or response.status in _GATEWAY_TIMEOUTS
            or complaint.meaning in ("limit_reached", "refused")
        )
        return self._failed(call, limit, sent, complaint), None if may_be_billed else UNBILLED

    async def close(self) -> None:
        await self._connection.close()

    async def _completed(self, call: Call, limit: int, completion: Completion) -> Outcome:
        reply, usage = completion.reply, completion.usage
        if completion.is_from_ollama and usage and await self._ollama.was_cut_to(usage.input):
            self._say_once("cut a prompt short. Raise OLLAMA_CONTEXT_LENGTH on its server.")
            return Reply("", "too_long")
        if self._dialect.refuses("temperature"):
            self._say_once("takes no temperature, so it runs at its own.")
        if self.room.enlarge_if_needed(call, limit, reply):
            return Amended()
        text = self._connection.credentials.hide_in_reply(reply.text)
        return reply if text == reply.text else Reply(text, reply.ending)

    def _failed(
        self, call: Call, limit: int, sent: frozenset[str], complaint: Complaint
    ) -> Outcome:
        said = f"HTTP {complaint.status}: {self._quoted(complaint.text)}"
        match complaint.meaning:
            case "request" | "too_long" if self.room.is_on_trial(call):
                # The same call was taken with a smaller limit.
                return _NO_TEXT
            case "refused" | "too_long" as ending:
                return Reply("", ending)
            case "limit_reached":
                return Amended() if self.room.enlarge_if_needed(call, limit, _NO_TEXT) else _NO_TEXT
            case "limit_too_large":
                return Amended() if self.room.lower_ceiling(limit) else Rejected(said)
            case "quota":
                raise SuspendedError(
                    f"{self._endpoint.name} is out of quota or credit ({said}).",
                    "Put that right with the provider, then run it again.",
                )
            case "rate_limit" | "overload" as kind:
                if (complaint.retry_after or 0) >= _WAIT_WORTH_A_WORD_SECONDS:
                    self._say_once("is busy, and asks for waits between calls.")
                return Setback(said, kind, complaint.retry_after)
            case _ if complaint.may_name_a_parameter and self._dialect.drop_named(
                call, sent, complaint.text
            ):
                return Amended()
            case "fault":
                return Setback(said, "fault", complaint.retry_after)
            case "request":
                return Amended() if self._dialect.drop_suspect(call, sent) else Rejected(said)
        raise self._unusable(complaint, said)

    def _unusable(self, complaint: Complaint, said: str) -> ModelError:
        name, where, provider = self._endpoint.name, self._endpoint.address, self._endpoint.provider
        if complaint.meaning == "key":
            return ModelError(
                f"{where} refused access to {name} ({said}).", f"Check {provider.key_variables[0]}."
            )
        if 300 <= complaint.status < 400:
            return ModelError(
                f"{where} redirects, and no key is sent after a redirect.",
                f"Set {provider.url_variable} to the final address.",
            )
        return ModelError(
            f"{where} does not serve {name} ({said}).",
            f"Check the model's name and {provider.url_variable}.",
        )

    def _quoted(self, text: str) -> str:
        words = " ".join(self._connection.credentials.hide_in_error(text).split())
        return words[:_LONGEST_QUOTE] or "no reason given"

    def _say_once(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            self._progress(f"{self._endpoint.name} {notice}")
