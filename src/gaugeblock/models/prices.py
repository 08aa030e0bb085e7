"""What tokens cost, from the list that ships inside genai-prices."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gaugeblock.core.hashing import digest
from gaugeblock.models.usage import Usage


class Rates(Struct, frozen=True):
    """Dollars per million tokens, for requests of more than `above` input tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    above: int = 0


class Price(Struct, frozen=True):
    tiers: tuple[Rates, ...]
    per_call: float = 0.0

    def of(self, usage: Usage) -> float:
        if not usage.input and not usage.output:
            return 0.0
        rates = self._rates(usage)
        plain = max(0, usage.input - usage.cache_read - usage.cache_write)
        cached = usage.cache_read * rates.cache_read + usage.cache_write * rates.cache_write
        return self.per_call + (plain * rates.input + cached + usage.output * rates.output) / 1e6

    def at_most(self, usage: Usage) -> float:
        """Some providers write a prompt to their cache unasked, at a higher rate."""
        return max(self.of(usage), self.of(Usage(usage.input, usage.output, 0, usage.input)))

    def _rates(self, usage: Usage) -> Rates:
        for rates in reversed(self.tiers):
            if usage.input > rates.above:
                return rates
        return self.tiers[0]


def flat(input_rate: float, output_rate: float) -> Price:
    return Price((Rates(input_rate, output_rate, input_rate, input_rate),))


FREE = flat(0, 0)


def listed_price(model: str, url: str, seller: str | None) -> Price | None:
    """The price at the seller whom the URL belongs to, or else at the one named.

    Loading the list takes half of a short run's CPU, so a lasting answer is noted for next time.
    """
    spec = find_spec("genai_prices")
    installed = Path(str(spec and spec.origin)).stat()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    name = digest(installed.st_ino, installed.st_ctime_ns, model, url, seller)
    note = Path(cache, "gaugeblock", "prices", name)
    with suppress(OSError, msgspec.DecodeError):
        noted: Price | None = msgspec.json.decode(note.read_bytes(), type=Price | None)
        return noted
    found = _entry(model, url, seller)
    price = _price_now(found) if found else None
    # A list holds prices that change with the date or the hour.
    if not (found and isinstance(found.prices, list)) and note.is_absolute():
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(msgspec.json.encode(price))
    return price


def _entry(model: str, url: str, seller: str | None) -> Any:
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot

    # Not `get_snapshot`, which any other library in the process may have replaced.
    snapshot, provider = DataSnapshot(providers, from_auto_update=False), None
    with suppress(LookupError):
        provider = snapshot.find_provider(None, None, url)
    if not provider and not seller:
        return None
    try:
        return snapshot.find_provider_model(model, provider, seller, None)[1]
    except LookupError:
        return None


def _price_now(found: Any) -> Price:
    listed = found.get_prices(datetime.now(UTC))
    by_kind = (
        listed.input_mtok,
        listed.output_mtok,
        listed.cache_read_mtok or listed.input_mtok,
        listed.cache_write_mtok or listed.input_mtok,
    )
    starts = {0, *(tier.start for rate in by_kind for tier in getattr(rate, "tiers", ()))}
    tiers = tuple(_tier(by_kind, start) for start in sorted(starts))
    return Price(tiers, _rate(listed.requests_kcount, 0) / 1000)


def _tier(by_kind: tuple[Any, ...], above: int) -> Rates:
    plain, output, cache_read, cache_write = (_rate(listed, above) for listed in by_kind)
    return Rates(plain, output, cache_read, cache_write, above)


def _rate(listed: Any, above: int) -> float:
    if not hasattr(listed, "tiers"):
        return float(listed or 0)
    reached = [listed.base, *(tier.price for tier in listed.tiers if tier.start <= above)]
    return float(reached[-1])
