"""Load a program, make its calls, and write down each outcome as soon as it is known."""

import builtins
import errno
import io
import os
import random
import sys
import time
from json.encoder import encode_basestring_ascii as quote
from types import CodeType, ModuleType
from typing import Literal

from .budget import Budget
from .canonical import canonical
from .instrument import STEP, compile_counted
from .protocol import Request
from .text import describe_error, tidy

_MODULE_NAME = "solution"


class _Printed(io.BytesIO):
    def close(self) -> None:
        """Stay open for the next call, whatever this one does to `sys.stdout`."""

    def take(self) -> str:
        if not self.tell():
            return ""
        text = self.getvalue().decode(errors="replace")
        self.seek(0)
        self.truncate()
        return text


_printed = _Printed()


def prepare_interpreter() -> None:
    """Make, once in the worker, the changes that are the same for every job."""
    sys.argv = [_MODULE_NAME]
    sys.dont_write_bytecode = True
    sys.stdout = io.TextIOWrapper(_printed, "utf-8", "backslashreplace", write_through=True)
    # These come from `site`, which the worker does not load.
    vars(builtins).update(exit=sys.exit, quit=sys.exit)


def run_session(request: Request, calls: list[CodeType | str], exchange: int) -> None:
    session = _Session(request, exchange)
    session.attempt(request.source, "exec")
    exhausted = 0
    for call in calls:
        exhausted += session.attempt(call, "eval") == "exhausted"
        if exhausted == request.exhausted_calls:
            break


class _Session:
    def __init__(self, request: Request, exchange: int) -> None:
        self._exchange = exchange
        self._longest_text = request.longest_text
        self._budget = budget = Budget(request.steps, request.cpu_seconds)
        # Dataclasses and enums look up their module by name.
        sys.modules[_MODULE_NAME] = module = ModuleType(_MODULE_NAME)
        self._namespace = vars(module)
        vars(builtins).update({STEP: budget.step, "__import__": budget.import_untimed})
        vars(time).update(sleep=budget.sleep)
        random.seed(0)

    def attempt(self, code: CodeType | str, mode: Literal["exec", "eval"]) -> str:
        """Run some code, record its outcome, and return the status."""
        self._budget.refill()
        status, value = self._evaluate(code, mode)
        if self._budget.exhausted:
            status, value = "exhausted", self._budget.exhausted
        printed = tidy(_printed.take(), self._longest_text)
        os.write(self._exchange, f'["{status}",{quote(value)},{quote(printed)}]\n'.encode())
        return status

    def _evaluate(self, code: CodeType | str, mode: Literal["exec", "eval"]) -> tuple[str, str]:
        try:
            compiled = compile_counted(code, mode) if isinstance(code, str) else code
            result = eval(compiled, self._namespace)
            text = canonical(result, self._budget.step) if mode == "eval" else ""
            return "returned", tidy(text, self._longest_text)
        except MemoryError:
            return "exhausted", "memory"
        except BaseException as error:
            if isinstance(error, OSError) and error.errno == errno.EFBIG:
                return "exhausted", "output"
            return "raised", describe_error(error, self._longest_text)
