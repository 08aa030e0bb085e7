"""Write values so that two programs that return the same thing give the same text."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MappingView
from contextlib import suppress
from typing import Any

_PLAIN = frozenset({str, int, bool, bytes, type(None)})
_STREAMS = (Iterator, range, MappingView, deque)
_DEEPEST = 100
_ELIDED = "..."
_EXACT_FLOATS = 2**53


def canonical(value: object, step: Callable[[], object]) -> str:
    """The text of a value. `step` is charged for work that the value's size does not bound."""
    return _Writer(step).write(value)


class _Writer:
    def __init__(self, step: Callable[[], object]) -> None:
        self._step = step
        self._enclosing: set[int] = set()

    def write(self, value: Any) -> str:
        if (text := _scalar(value) or _flat_sequence(value)) is not None:
            return text
        if id(value) in self._enclosing or len(self._enclosing) == _DEEPEST:
            return _ELIDED
        # A few shared lists can unfold into an astronomical amount of text.
        self._step()
        self._enclosing.add(id(value))
        text = self._compound(value)
        self._enclosing.remove(id(value))
        return text

    def _compound(self, value: Any) -> str:
        if isinstance(value, list):
            return f"[{self._join(value)}]"
        if isinstance(value, tuple):
            return f"({self._join(value)}{',' if len(value) == 1 else ''})"
        if isinstance(value, dict):
            items = sorted((self._rank(key), self.write(item)) for key, item in value.items())
            return "{" + ", ".join(f"{key}: {item}" for (_, key), item in items) + "}"
        if isinstance(value, (set, frozenset)):
            members = ", ".join(text for _, text in sorted(map(self._rank, value)))
            return "{" + members + "}" if members else "set()"
        if isinstance(value, _STREAMS):
            stream: Iterable[object] = value  # type: ignore[assignment]
            return self.write([item for item in stream if self._step()])
        return self._other(value)

    def _other(self, value: Any) -> str:
        kind = type(value)
        match kind.__module__.partition(".")[0]:
            # Some NumPy scalars have no Python counterpart, and `tolist` gives them back.
            case "numpy" | "array" if hasattr(value, "tolist"):
                plain = value.tolist()
                return self.write(float(plain) if type(plain) is kind else plain)
            case "decimal" | "fractions" if hasattr(value, "as_integer_ratio"):
                with suppress(ArithmeticError, ValueError):
                    return self.write(int(value) if value == int(value) else float(value))
            case "datetime":
                return repr(value)
        return f"<{kind.__name__}>"

    def _join(self, items: Iterable[object]) -> str:
        return ", ".join([self.write(item) for item in items])

    def _rank(self, value: object) -> tuple[float, str]:
        """A sort key that ends with the text: numbers by size, then all else by that text."""
        text = self.write(value)
        if text[0] in "-0123456789":
            with suppress(ValueError):
                return float(text), text
        return math.inf, text


def _scalar(value: object) -> str | None:
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str):
        return str.__repr__(value)
    if isinstance(value, int):
        try:
            return int.__repr__(value)
        except ValueError:  # Too long for decimal, which takes quadratic time.
            return hex(value)
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, complex):
        return f"complex({_float(value.real)}, {_float(value.imag)})"
    if isinstance(value, (bytes, bytearray)):
        return repr(bytes(value))
    return None


def _float(value: float) -> str:
    # A whole float that is exact keeps all its digits, and so matches the equal int.
    if value.is_integer() and abs(value) <= _EXACT_FLOATS:
        return str(int(value))
    rounded = float(f"{value:.9g}")
    if not rounded.is_integer():
        return repr(rounded)
    digits, _, exponent = f"{rounded:.8e}".replace(".", "").partition("e")
    return str(int(digits) * 10 ** int(exponent) // 10**8)


def _flat_sequence(value: Any) -> str | None:
    """The common case, at the speed of `repr`."""
    if type(value) in (list, tuple) and _PLAIN.issuperset(map(type, value)):
        try:
            return repr(value)
        except ValueError:  # It holds a huge int.
            return None
    return None
