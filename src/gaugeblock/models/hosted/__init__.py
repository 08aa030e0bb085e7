"""A model behind an HTTP endpoint."""

from typing import TYPE_CHECKING

from gaugeblock.core.progress import Progress
from gaugeblock.models import prices
from gaugeblock.models.base import Attempt, Call, Place
from gaugeblock.models.providers import Endpoint

if TYPE_CHECKING:
    from gaugeblock.models.hosted.exchange import Exchange


class HostedModel:
    """Naming one loads no HTTP client and reads no key. Its `Exchange` does both."""

    concurrency = 64
    exposure = None

    def __init__(self, endpoint: Endpoint, progress: Progress) -> None:
        self.name = endpoint.name
        self.has_adjustable_context = not endpoint.provider.seller
        # Ollama passes these on to its paid service.
        is_relayed = not endpoint.provider.seller and endpoint.model.endswith(("-cloud", ":cloud"))
        self.place: Place = "loopback" if endpoint.is_loopback and not is_relayed else "remote"
        self._endpoint, self._progress = endpoint, progress
        self._exchange: Exchange | None = None

    def price(self) -> prices.Price | None:
        endpoint = self._endpoint
        if self.place == "loopback" and not endpoint.provider.seller:
            return prices.FREE
        return prices.listed_price(endpoint.model, endpoint.address, endpoint.provider.seller)

    def token_limit(self, call: Call) -> int:
        return self._exchange.room.token_limit(call) if self._exchange else call.request.max_tokens

    def open(self) -> None:
        self._opened()

    async def attempt(self, call: Call, token_limit: int) -> Attempt:
        return await self._opened().attempt(call, token_limit)

    async def close(self) -> None:
        if self._exchange:
            await self._exchange.close()
            self._exchange = None

    def _opened(self) -> "Exchange":
        if not self._exchange:
            from gaugeblock.models.hosted.exchange import Exchange

            self._exchange = Exchange(self._endpoint, self._progress)
        return self._exchange
