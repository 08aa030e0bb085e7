"""A criterion as an assertion in a test."""

from typing import Any

from gaugeblock.core.judgments import Judgment
from gaugeblock.integrations.ruler import Given, Ruler


class Assertion(Ruler):
    """Fails with what fired. Without a verdict it raises another error, since a skip looks green.

    Args:
        pass_at: The lowest grade that passes; for pairs, 1 for a win or 0.5 for a tie.
    """

    def __init__(self, criterion: Given, *, pass_at: float | None = None, **options: Any) -> None:
        super().__init__(criterion, **options)
        self._bar = self.bar(pass_at)
        self._against = "" if pass_at is None else f", which passes from {pass_at:g}"

    def __call__(self, input: object, output: object, **columns: object) -> Judgment:
        __tracebackhide__ = True
        judgment = self.judge(input, output, columns)
        if self.required(judgment) < self._bar:
            raise AssertionError(
                f"The output fails {self.name}{self._against}.\n{judgment.feedback}\n"
                f"Output: {str(output)[:300]!r}"
            )
        return judgment
