"""A Python callable as a model."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

import msgspec

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models.local.fingerprint import fingerprint, innermost
from gaugeblock.models.shell_secrets import without_secrets

_ASYNC_CONCURRENCY = 8


class FunctionModel:
    """Calls `function(prompt)`. A plain function runs in a thread, so it may block."""

    def __init__(self, function: Callable[[str], object]) -> None:
        core = innermost(function)
        label = getattr(core, "__name__", type(core).__name__).strip("<>")
        _check_signature(function, label)
        self._function = function
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self.name = f"python/{label}@{fingerprint(function)[:12]}"
        # Nothing says that a plain function is thread-safe.
        self.concurrency = _ASYNC_CONCURRENCY if self._is_async else 1

    async def complete(self, request: Request) -> Reply:
        if self._is_async:
            result = self._call(request.prompt)
        else:
            result = await asyncio.to_thread(self._call, request.prompt)
        if inspect.isawaitable(result):
            try:
                result = await result
            except (Exception, SystemExit) as error:
                raise self._suspension(error) from error
        return self._reply(result)

    def _call(self, prompt: str) -> object:
        # Caught in the thread, since a future cannot carry StopIteration and would never finish.
        try:
            return self._function(prompt)
        except (Exception, SystemExit) as error:
            raise self._suspension(error) from error

    def _suspension(self, error: BaseException) -> SuspendedError:
        described = f"{type(error).__name__}: {error}".rstrip(":. ")
        return SuspendedError(
            f"{self.name} raised {without_secrets(described)}.",
            "Put that right, then make the same call again.",
        )

    def _reply(self, result: object) -> Reply:
        remedy = "Return text, a Reply, or a dict, list, bool or number that JSON can hold."
        if isinstance(result, Reply):
            return result
        if isinstance(result, str):
            return Reply(result.encode(errors="replace").decode())
        try:
            if isinstance(result, dict | list | int | float) or _is_array(result):
                return Reply(msgspec.json.encode(result, enc_hook=_plain).decode())
        except (TypeError, ValueError, RecursionError) as error:
            raise ModelError(f"The result of {self.name} is not JSON: {error}.", remedy) from error
        kind = "None" if result is None else f"a value of type {type(result).__name__}"
        raise ModelError(f"{self.name} returned {kind}.", remedy)


def _check_signature(function: Callable[[str], object], label: str) -> None:
    remedy = "Give a function of one argument, the prompt; `functools.partial` can fix the others."
    try:
        inspect.signature(function, follow_wrapped=False).bind("")
    except ValueError:
        pass  # Some built-in functions have no signature.
    except TypeError as error:
        raise ModelError(f"{label} cannot be called with a prompt: {error}.", remedy) from error


def _is_array(value: object) -> bool:
    """True of NumPy's booleans and numbers too."""
    return hasattr(type(value), "tolist")


def _plain(value: Any) -> object:
    if _is_array(value):
        return value.tolist()
    raise TypeError(f"it holds a value of type {type(value).__name__}")
