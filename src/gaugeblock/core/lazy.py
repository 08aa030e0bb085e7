"""What is costly to set up and often goes unused: a short run would spend most of its CPU on it."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

__all__ = ["np", "regex"]


class _Deferred:
    """Stands in for an object, which is made when one of its attributes is first read."""

    def __init__(self, make: Callable[..., object], *arguments: object) -> None:
        self._make, self._arguments = make, arguments

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # Kept, so that the next read costs no more than on the object itself.
        found = vars(self)[name] = getattr(self._make(*self._arguments), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, on first use."""
    return cast(re.Pattern[str], _Deferred(re.compile, pattern, flags))


if TYPE_CHECKING:
    import numpy as np
else:
    np = _Deferred(import_module, "numpy")
