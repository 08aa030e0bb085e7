"""Noticing that Ollama cut a prompt to fit its context, which it does without a word."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec import Struct

from gaugeblock.models.hosted.connection import Connection, Response
from gaugeblock.models.hosted.wire import decoded
from gaugeblock.models.providers import Endpoint

_SMALLEST_CONTEXT = 512
_USUAL_CONTEXTS = tuple(2**power for power in range(11, 21))
_LOOKUP_SECONDS = 5


class _Loaded(Struct):
    name: str = ""
    context_length: int = 0


class _Running(Struct):
    models: list[_Loaded]


_decoder = msgspec.json.Decoder(_Running)


class OllamaContext:
    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._endpoint, self._connection = endpoint, connection
        self._sizes: tuple[int, ...] = ()
        self._looking_up = asyncio.Lock()

    async def was_cut_to(self, prompt_tokens: int) -> bool:
        if prompt_tokens < _SMALLEST_CONTEXT // 2:
            return False
        async with self._looking_up:
            self._sizes = self._sizes or await self._reported_sizes() or _USUAL_CONTEXTS
        # Older versions cut to the context's size; newer ones to half, and a few opening tokens.
        return any(
            prompt_tokens in (size, size - 1, size // 2 + 2, size // 2 + 3) for size in self._sizes
        )

    async def _reported_sizes(self) -> tuple[int, ...]:
        response = None
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOKUP_SECONDS):
                host = self._endpoint.address.removesuffix("/v1")
                response = await self._connection.get(f"{host}/api/ps")
        running = decoded(response.body, _decoder) if isinstance(response, Response) else None
        name = self._endpoint.model.lower()
        return tuple(
            model.context_length
            for model in (running.models if running else ())
            if model.name.lower() in (name, f"{name}:latest") and model.context_length
        )
