"""What a command has spent on models, and the caps that it may not pass."""

from collections.abc import Iterable

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.models import prices
from gaugeblock.models.base import Model
from gaugeblock.models.prices import Price
from gaugeblock.models.terms import Terms
from gaugeblock.models.usage import Usage

DEFAULT_DOLLARS = 10.0
DEFAULT_CALLS = 2_000
DEFAULT_LOOPBACK_CALLS = 50_000


class Cap(Struct, eq=False):
    limit: float
    is_dollars: bool
    is_default: bool = False
    used: float = 0.0
    """Spent, reserved for calls in flight, or possibly billed for calls that gave no count."""

    @property
    def option(self) -> str:
        return "--max-cost" if self.is_dollars else "--max-calls"

    def __str__(self) -> str:
        amount = in_dollars(self.limit) if self.is_dollars else plural(int(self.limit), "call")
        return f"{amount} (the default)" if self.is_default else amount


class Account(Struct, frozen=True):
    """One model's price, and the caps that it counts against."""

    price: Price | None
    caps: tuple[Cap, ...]

    def most_dollars(self, usage: Usage) -> float:
        return self.price.at_most(usage) if self.price else 0.0

    def dollars(self, usage: Usage) -> float | None:
        return self.price.of(usage) if self.price else None

    def reserve(self, dollars: float) -> Cap | None:
        """Set aside one call and its greatest cost, or return the cap that has no room for it."""
        for cap in self.caps:
            if cap.used + (dollars if cap.is_dollars else 1) > cap.limit + 1e-12:
                return cap
        for cap in self.caps:
            cap.used += dollars if cap.is_dollars else 1
        return None

    def settle(self, reserved: float, usage: Usage) -> None:
        for cap in self.caps:
            if cap.is_dollars:
                cap.used += (self.dollars(usage) or 0.0) - reserved


class Tally(Struct):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0

    def add(self, usage: Usage, dollars: float | None) -> None:
        self.calls += 1
        self.input_tokens += usage.input
        self.output_tokens += usage.output
        self.dollars = None if dollars is None or self.dollars is None else self.dollars + dollars

    def as_cost(self, reused: int) -> Cost:
        return Cost(self.calls, reused, self.input_tokens, self.output_tokens, self.dollars)


class Budget:
    def __init__(self, terms: Terms) -> None:
        self.spent = Tally()
        self._terms = terms
        self._accounts: dict[str, Account] = {}
        self._given = tuple(
            Cap(limit, is_dollars)
            for limit, is_dollars in ((terms.max_calls, False), (terms.max_cost, True))
            if limit is not None
        )
        self._priced = Cap(DEFAULT_DOLLARS, is_dollars=True, is_default=True)
        self._unpriced = Cap(DEFAULT_CALLS, is_dollars=False, is_default=True)
        self._loopback = Cap(DEFAULT_LOOPBACK_CALLS, is_dollars=False, is_default=True)

    def account(self, model: Model) -> Account:
        if model.name not in self._accounts:
            price = prices.flat(*self._terms.price) if self._terms.price else model.price()
            if price is None and self._terms.max_cost is not None:
                raise InputError(
                    f"--max-cost cannot be kept, since the price of {model.name} is unknown.",
                    "Pass --price IN,OUT in dollars per million tokens, or use --max-calls.",
                )
            self._accounts[model.name] = Account(price, self._given or self._defaults(model, price))
        return self._accounts[model.name]

    def describe(self, models: Iterable[Model]) -> str:
        caps = self._given or {cap: None for model in models for cap in self.account(model).caps}
        return " and ".join(map(str, caps)) or "none"

    def _defaults(self, model: Model, price: Price | None) -> tuple[Cap, ...]:
        if price is None:
            return (self._loopback if model.place == "loopback" else self._unpriced,)
        return () if price == prices.FREE else (self._priced,)


def in_dollars(amount: float) -> str:
    if amount == round(amount, 2) or amount >= 1:
        return f"${amount:,.2f}"
    return f"${amount:.6f}".rstrip("0")
